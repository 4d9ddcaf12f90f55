# Installs tryandsee's agent and OmegaT plugin for this user, and joins a job. It needs no administrator rights.
& {
    $ErrorActionPreference = 'Stop'
    $wheel = {{ wheel_url }}
    $folder = Join-Path $env:LOCALAPPDATA 'tryandsee-cat-program'
    # The new agent is built beside the old one, which works on until the new one does.
    $new = Join-Path $folder "env-$([Guid]::NewGuid().ToString('N').Substring(0, 8))"
    $agent = "$new\Scripts\tryandsee-cat.exe"
    $file = Join-Path $folder $wheel.Split('/')[-1]
    function Assert-Success { if ($LASTEXITCODE) { throw 'The installation stopped. The cause is above.' } }
    # Windows keeps the files of a running program. What is left goes with the next update.
    function Remove-Older {
        Get-ChildItem $folder -Directory -Filter 'env*' | Where-Object Name -ne (Split-Path $new -Leaf) |
            Remove-Item -Recurse -Force -ErrorAction SilentlyContinue
    }

    $link = Read-Host 'Paste the link that your project manager sent you'
    New-Item -ItemType Directory -Force "$folder\bin" | Out-Null
    Invoke-WebRequest -UseBasicParsing $wheel -OutFile $file

    Write-Host 'Installing, with uv (https://astral.sh/uv), which fetches Python 3.12.'
    try {
        $env:UV_UNMANAGED_INSTALL = "$folder\uv"
        powershell -NoProfile -ExecutionPolicy ByPass -Command 'irm https://astral.sh/uv/install.ps1 | iex'; Assert-Success
        & "$folder\uv\uv.exe" venv --quiet --managed-python --python 3.12 $new; Assert-Success
        & "$folder\uv\uv.exe" pip install --quiet --compile-bytecode --python $new $file; Assert-Success
        & "$new\Scripts\python.exe" -P -c 'import cat_plugin.commands, cat_plugin.agent.running'; Assert-Success
    } catch {
        Remove-Item $new -Recurse -Force -ErrorAction SilentlyContinue
        throw
    }

    Copy-Item $agent "$folder\bin" -Force
    $path = [string][Environment]::GetEnvironmentVariable('Path', 'User')
    if ($path.Split(';') -notcontains "$folder\bin") {
        [Environment]::SetEnvironmentVariable('Path', "$path;$folder\bin".TrimStart(';'), 'User')
        $env:Path += ";$folder\bin"
    }

    & $agent install-omegat; Assert-Success
    # An open OmegaT restarts the old agent at once, so its code goes before it is stopped.
    Remove-Older
    & $agent stop; Assert-Success
    Remove-Older
    & $agent start; Assert-Success

    & $agent join $link; Assert-Success
}
