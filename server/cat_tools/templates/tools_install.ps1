# Installs tryandsee's agent and OmegaT plugin for this user, and joins a job. It needs no administrator rights.
& {
    $ErrorActionPreference = 'Stop'
    $wheel = {{ wheel_url }}
    $folder = Join-Path $env:LOCALAPPDATA 'tryandsee-cat-program'
    # The new agent is built beside the old one, which works on until the new one does.
    $new = Join-Path $folder "env-$([Guid]::NewGuid().ToString('N').Substring(0, 8))"
    $agent = "$new\Scripts\tryandsee-cat.exe"
    $command = "$folder\bin\tryandsee-cat.exe"
    $file = Join-Path $folder $wheel.Split('/')[-1]
    function Assert-Success { if ($LASTEXITCODE) { throw 'The installation stopped. The cause is above.' } }
    # A company's proxy may sign with an authority that only the system's store has.
    function Invoke-Uv { & "$folder\uv\uv.exe" --quiet --system-certs @args; Assert-Success }
    # Windows keeps the files of a running program. What is left goes with the next update.
    function Remove-Older {
        Get-ChildItem $folder -Filter 'env*' | Where-Object Name -ne (Split-Path $new -Leaf) |
            Remove-Item -Recurse -Force -ErrorAction SilentlyContinue
    }

    $link = Read-Host 'Paste the link that your project manager sent you'
    New-Item -ItemType Directory -Force "$folder\bin" | Out-Null
    Invoke-WebRequest -UseBasicParsing $wheel -OutFile $file

    Write-Host 'Installing, with uv (https://astral.sh/uv), which fetches Python {{ fetched }}.'
    $ready = $false
    try {
        $env:UV_UNMANAGED_INSTALL = "$folder\uv"
        powershell -NoProfile -ExecutionPolicy ByPass -Command 'irm https://astral.sh/uv/install.ps1 | iex'; Assert-Success
        Invoke-Uv venv --managed-python --python '{{ fetched }}' $new
        Invoke-Uv pip install --compile-bytecode --only-binary ':all:' --python $new $file
        & "$new\Scripts\python.exe" -P -c 'import cat_plugin.commands, cat_plugin.agent.running'; Assert-Success
        & $agent install-omegat; Assert-Success
        $ready = $true
    } finally {
        # Unlike catch, this also runs after Ctrl+C.
        $env:UV_UNMANAGED_INSTALL = $null
        if (-not $ready) {
            Remove-Item $new -Recurse -Force -ErrorAction SilentlyContinue
            Write-Host 'Nothing has changed. If you had the agent, it works as before.'
        }
    }

    # A running program can be moved, but not overwritten.
    if (Test-Path $command) { Move-Item $command "$new-replaced.exe" }
    Copy-Item $agent $command
    $path = [string][Environment]::GetEnvironmentVariable('Path', 'User')
    if ($path.Split(';') -notcontains "$folder\bin") {
        [Environment]::SetEnvironmentVariable('Path', "$path;$folder\bin".TrimStart(';'), 'User')
        $env:Path += ";$folder\bin"
    }

    # An open OmegaT restarts the old agent at once, so its code goes before it is stopped.
    Remove-Older
    & $agent stop; Assert-Success
    Remove-Older
    & $agent start; Assert-Success

    & $agent join $link; Assert-Success
}
