# Installs tryandsee's agent and OmegaT plugin for this user, and joins a job. It needs no administrator rights.
& {
    $ErrorActionPreference = 'Stop'
    $wheel = {{ wheel_url }}
    $folder = Join-Path $env:LOCALAPPDATA 'tryandsee-cat-program'
    $agent = "$folder\env\Scripts\tryandsee-cat.exe"
    $file = Join-Path $folder $wheel.Split('/')[-1]
    function Assert-Success { if ($LASTEXITCODE) { throw 'The installation stopped. The cause is above.' } }

    $link = Read-Host 'Paste the link that your project manager sent you'
    New-Item -ItemType Directory -Force "$folder\bin" | Out-Null
    Invoke-WebRequest -UseBasicParsing $wheel -OutFile $file
    if (Test-Path $agent) { & $agent stop }

    Write-Host 'Installing, with uv (https://astral.sh/uv), which fetches Python if need be.'
    $env:UV_UNMANAGED_INSTALL = "$folder\uv"
    powershell -NoProfile -ExecutionPolicy ByPass -Command 'irm https://astral.sh/uv/install.ps1 | iex'; Assert-Success
    & "$folder\uv\uv.exe" venv --quiet --clear --python '>=3.11' "$folder\env"; Assert-Success
    & "$folder\uv\uv.exe" pip install --quiet --compile-bytecode --python "$folder\env" $file; Assert-Success

    Copy-Item $agent "$folder\bin" -Force
    $path = [string][Environment]::GetEnvironmentVariable('Path', 'User')
    if ($path.Split(';') -notcontains "$folder\bin") {
        [Environment]::SetEnvironmentVariable('Path', "$path;$folder\bin".TrimStart(';'), 'User')
        $env:Path += ";$folder\bin"
    }

    & $agent install-omegat; Assert-Success
    & $agent join $link; Assert-Success
}
