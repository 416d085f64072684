# Run this file in PowerShell, after Connect-VIServer. Run it again to resume.
# The plan follows the functions.
param(
    # Seconds for each wave
    [ValidateRange(0.0, 1e9)]
    [double]$TimeoutSeconds = $(if ($env:WATTPACK_TIMEOUT) { $env:WATTPACK_TIMEOUT } else { 3600 }),
    # Seconds between status queries
    [ValidateRange(0.0, 1e6)]
    [double]$PollIntervalSeconds = $(if ($env:WATTPACK_POLL_INTERVAL) { $env:WATTPACK_POLL_INTERVAL } else { 5 })
)
$ErrorActionPreference = 'Stop'
$planVMs = New-Object System.Collections.ArrayList
$planMoves = New-Object System.Collections.ArrayList
$hostsToEmpty = New-Object System.Collections.ArrayList
$notStarted = 'No migration was started.'

# Id is a managed object id or an instance UUID. Route lists the VM's hosts in order.
function Add-PlanVM([string]$Name, [string]$Id, [string]$Server, [switch]$Stopped) {
    $vm = [pscustomobject]@{
        Name = $Name; Id = $Id; Server = $Server; Stopped = [bool]$Stopped; Route = @()
        Label = $(if ($Id) { "VM $Name ($Id)" } else { "VM $Name" }) + (Format-Server $Server)
        Object = $null; HostName = $null; Tasks = @()
    }
    $null = $planVMs.Add($vm)
    $vm
}

function Add-PlanMove([int]$Wave, $VM, [string]$From, [string]$To, [string]$ToServer) {
    if ($ToServer) { throw "$($VM.Label) cannot move to another vCenter, $ToServer. $notStarted" }
    if (-not $VM.Route) { $VM.Route += $From }
    $VM.Route += $To
    $null = $planMoves.Add([pscustomobject]@{
        Wave = $Wave; VM = $VM; From = $From; To = $To; Destination = $null; Task = $null; Failure = $null
    })
}

# The host must hold no VM after the last wave.
function Add-EmptyHost([string]$Name, [string]$Server) {
    $null = $hostsToEmpty.Add([pscustomobject]@{ Name = $Name; Server = $Server })
}

function Format-Server([string]$Server) {
    if ($Server) { " of $Server" } else { '' }
}

# Parameters that send a cmdlet to one vCenter, and make its errors terminating.
function Get-CommonParameter([string]$Server) {
    if ($Server) { @{ Server = $Server; ErrorAction = 'Stop' } } else { @{ ErrorAction = 'Stop' } }
}

function Assert-NoError([string[]]$Errors, [string]$Summary) {
    if ($Errors) { throw ((@($Errors | Select-Object -Unique) + $Summary) -join "`n") }
}

function Wait-PollInterval {
    Start-Sleep -Milliseconds ([int](1000 * $PollIntervalSeconds))
}

function Invoke-Query([scriptblock]$Query) {
    foreach ($attempt in 1..3) {
        try { $result = & $Query; return $result } catch { if ($attempt -eq 3) { throw } }
        Wait-PollInterval
    }
}

# Polls until Check returns no error message. A query that fails counts as an error.
function Wait-Check([scriptblock]$Check, [string]$Summary) {
    $deadline = [datetime]::UtcNow.AddSeconds($TimeoutSeconds)
    $reported = ''
    while ($true) {
        $errors = @(try { & $Check } catch { "A status query failed: $_" })
        if (-not $errors) { return }
        if ([datetime]::UtcNow -ge $deadline) {
            Assert-NoError $errors "Timeout after $TimeoutSeconds s (-TimeoutSeconds). $Summary"
        }
        if ("$errors" -ne $reported) { $errors | ForEach-Object { Write-Host "Waiting: $_" } }
        $reported = "$errors"
        Wait-PollInterval
    }
}

# Names are compared here, because the -Name of a cmdlet takes *, ? and [ for wildcards.
$hostsByServer = @{}
function Find-Host([string]$Name, [string]$Server) {
    if (-not $hostsByServer.ContainsKey($Server)) {
        $common = Get-CommonParameter $Server
        $hostsByServer[$Server] = @(Invoke-Query { Get-VMHost @common })
    }
    $found = @($hostsByServer[$Server] | Where-Object { $Name.Equals($_.Name) })
    if ($found.Count -ne 1) { throw "$($found.Count) hosts$(Format-Server $Server) are named $Name, expected 1." }
    $found[0]
}

# VMs of one name are told apart by Id, or else by the first host of Route that has one.
function Select-VM($VM, $Candidates) {
    $found = @($Candidates | Where-Object {
        -not $VM.Id -or $_.Id -eq "VirtualMachine-$($VM.Id)" -or $_.PersistentId -eq $VM.Id
    })
    if ($found.Count -le 1) { return $found }
    foreach ($hostName in $VM.Route) {
        $onHost = @($found | Where-Object { $hostName.Equals($_.VMHost.Name) })
        # Those that have reached the last host do not move again, so any of them will do.
        if ($onHost -and $VM.Route.IndexOf($hostName) -eq $VM.Route.Count - 1) { return $onHost[0] }
        if ($onHost) { return $onHost }
    }
}

# Sets Object for each VM of the plan, and returns error messages.
function Resolve-PlanVM {
    foreach ($group in $planVMs | Group-Object Server) {
        $common = Get-CommonParameter $group.Group[0].Server
        $objectsByName = New-Object System.Collections.Hashtable ([StringComparer]::Ordinal)
        foreach ($object in Invoke-Query { Get-VM @common }) { $objectsByName[$object.Name] += @($object) }
        foreach ($vm in $group.Group) {
            $candidates = @($objectsByName[$vm.Name] | Where-Object { $_ })
            $found = @(Select-VM $vm $candidates)
            if ($found.Count -ne 1) { "$($vm.Label) matches $($found.Count) VMs, expected 1."; continue }
            $vm.Object = $found[0]
            $objectsByName[$vm.Name] = @($candidates | Where-Object { $_.Id -ne $vm.Object.Id })
        }
    }
}

# Reads the tasks first, so that a VM's state is not older than that of its tasks.
function Update-PlanVM($VMs) {
    foreach ($group in $VMs | Group-Object Server) {
        $common = Get-CommonParameter $group.Group[0].Server
        $tasksById = @{}
        foreach ($task in Get-Task @common) { $tasksById["$($task.ObjectId)"] += @($task) }
        $objectsById = @{}
        $ids = @($group.Group | ForEach-Object { $_.Object.Id } | Select-Object -Unique)
        foreach ($object in Get-VM -Id $ids @common) { $objectsById[$object.Id] += @($object) }
        foreach ($vm in $group.Group) {
            $found = @($objectsById[$vm.Object.Id] | Where-Object { $vm.Name.Equals($_.Name) })
            if ($found.Count -ne 1) { throw "$($vm.Label) matches $($found.Count) VMs, expected 1." }
            $vm.Object = $found[0]
            $vm.HostName = $found[0].VMHost.Name
            $vm.Tasks = @($tasksById[$vm.Object.Id] | Where-Object { $_ })
        }
    }
}

# Each Get-*Error function returns a message for each condition that does not hold.
function Get-TaskError($VM) {
    $VM.Tasks | Where-Object { "$($_.State)" -in 'Queued', 'Running' } |
        ForEach-Object { "$($VM.Label) has a task in progress ($($_.Name))." }
}

function Get-StateError($VM, [string]$ExpectedHost) {
    if (-not $ExpectedHost.Equals($VM.HostName)) { "$($VM.Label) is on $($VM.HostName), expected on $ExpectedHost." }
    if ($VM.Object.ExtensionData.DisabledMethod -contains 'RelocateVM_Task') {
        "$($VM.Label) is locked: migration is disabled, as during a backup."
    }
    $state = "$($VM.Object.PowerState)"
    $expected = if ($VM.Stopped) { 'PoweredOff', 'Suspended' } else { 'PoweredOn' }
    if ($state -notin $expected) { "$($VM.Label) is $state, expected $($expected -join ' or ')." }
    # vCenter keeps the last known power state of a VM that it cannot reach.
    $connection = "$($VM.Object.ExtensionData.Runtime.ConnectionState)"
    if ($connection -and $connection -ne 'connected') { "$($VM.Label) is $connection." }
}

function Get-HostError([string]$Name, [string]$Server, [switch]$Target) {
    $state = "$((Find-Host $Name $Server).ConnectionState)"
    $label = "Host $Name$(Format-Server $Server)"
    if ($state -notin 'Connected', 'Maintenance') { "$label is not connected." }
    if ($Target -and $state -eq 'Maintenance') { "$label is to receive VMs, but is in maintenance mode." }
}

# Returns the last wave that the locations are consistent with: all earlier moves are complete, and
# no later one is. One location cannot decide, as a VM may return to a host.
function Find-CurrentWave([int]$WaveCount) {
    $hopCounts = New-Object int[] $planVMs.Count
    $closestErrors = $null
    foreach ($wave in 1..($WaveCount + 1)) {
        $moving = @(foreach ($move in $planMoves) { if ($move.Wave -eq $wave) { $move.VM } })
        $errors = @(for ($index = 0; $index -lt $planVMs.Count; $index++) {
            $vm = $planVMs[$index]
            $source = $vm.Route[$hopCounts[$index]]
            if ($moving -contains $vm) { $hopCounts[$index]++ }
            if (-not ($source.Equals($vm.HostName) -or $vm.Route[$hopCounts[$index]].Equals($vm.HostName))) {
                "$($vm.Label) is on $($vm.HostName), expected on $source."
            }
        })
        if ($wave -eq 1 -or -not $errors -or $errors.Count -lt $closestErrors.Count) {
            $closestErrors = $errors
            $closestWave = $wave
        }
    }
    Assert-NoError $closestErrors "$notStarted Move these VMs back, or export again for a new plan."
    $closestWave
}

function Test-Pending($Move, [int]$CurrentWave) {
    $Move.Wave -gt $CurrentWave -or ($Move.Wave -eq $CurrentWave -and -not $Move.To.Equals($Move.VM.HostName))
}

# The VM's state decides. The task's result only ends the wait for a VM that will not arrive.
function Get-MoveError($Move) {
    $vm = $Move.VM
    $taskErrors = @(Get-TaskError $vm)
    if ($taskErrors) { return $taskErrors }
    $task = @($vm.Tasks | Where-Object { $_.Id -eq $Move.Task.Id }) + $Move.Task | Select-Object -First 1
    if ("$($task.State)" -eq 'Error') { $Move.Failure = "$($task.ExtensionData.Info.Error.LocalizedMessage)" }
    if ($null -eq $Move.Failure) { Get-StateError $vm $Move.To }
}

function Invoke-Wave([int]$Wave) {
    $stopMessage = 'No later wave was started. Run the script again to resume.'
    $moves = @($planMoves | Where-Object { $_.Wave -eq $Wave })
    $vms = @($moves | ForEach-Object { $_.VM })
    Wait-Check { Update-PlanVM $vms; $vms | ForEach-Object { Get-TaskError $_ } } "Wave $Wave was not started."
    $pending = @($moves | Where-Object { Test-Pending $_ $Wave })
    Assert-NoError @($pending | ForEach-Object { Get-StateError $_.VM $_.From }) "Wave $Wave was not started."
    foreach ($move in $pending) {
        $common = Get-CommonParameter $move.VM.Server
        try { $move.Task = Move-VM -VM $move.VM.Object -Destination $move.Destination -RunAsync @common }
        catch { $move.Failure = "$_" }
    }
    Wait-Check { Update-PlanVM $vms; $moves | ForEach-Object { Get-MoveError $_ } } "Wave $Wave is incomplete. $stopMessage"
    $failures = foreach ($move in $moves) {
        if (Get-StateError $move.VM $move.To) { "$($move.VM.Label) did not migrate to $($move.To). $($move.Failure)" }
    }
    Assert-NoError $failures "Wave $Wave failed. $stopMessage"
    Write-Host "Wave $Wave is done."
}

# Get-VM lists no templates. vSphere itself removes vCLS VMs from a host that enters maintenance mode.
function Get-OccupancyError([string]$Name, [string]$Server) {
    $location = Find-Host $Name $Server
    $common = Get-CommonParameter $Server
    $names = @(Invoke-Query { Get-VM -Location $location @common } |
        ForEach-Object { $_.Name } | Where-Object { $_ -cnotmatch '^vCLS(-| \(|$)' })
    if ($names) { "Host $Name$(Format-Server $Server) is not empty. It holds VMs: $($names -join ', ')." }
}

# Runs the remaining waves, and verifies the empty hosts.
function Invoke-Migration {
    $waveCount = if ($planMoves.Count) { $planMoves[-1].Wave } else { 0 }
    Assert-NoError @(Resolve-PlanVM) $notStarted
    Wait-Check { Update-PlanVM $planVMs; $planVMs | ForEach-Object { Get-TaskError $_ } } $notStarted
    $currentWave = Find-CurrentWave $waveCount
    $errors = @(
        foreach ($move in $planMoves | Where-Object { Test-Pending $_ $currentWave }) {
            Get-HostError $move.From $move.VM.Server
            Get-HostError $move.To $move.VM.Server -Target
            $move.Destination = Find-Host $move.To $move.VM.Server
        }
        foreach ($vm in $planVMs) { Get-StateError $vm $vm.HostName }
    )
    Assert-NoError $errors $notStarted

    if ($currentWave -gt 1) { Write-Host "Waves done before this run: $($currentWave - 1)." }
    for (; $currentWave -le $waveCount; $currentWave++) { Invoke-Wave $currentWave }

    Assert-NoError @($hostsToEmpty | ForEach-Object { Get-OccupancyError $_.Name $_.Server }) 'Do not switch these hosts off.'
}

function Invoke-Plan {
    Invoke-Migration
    Write-Host 'The plan is complete.'
    $hostsToEmpty | ForEach-Object { Write-Host "Host $($_.Name)$(Format-Server $_.Server) is empty, and can be switched off." }
}
