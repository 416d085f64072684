
# Maintenance runs one plan for each batch, and waits for the operator after each.
$maintenance = @{ FirstBatch = 1; BatchCount = 0 }

function Start-Maintenance([int]$BatchCount) {
    $text = if ($env:WATTPACK_FIRST_BATCH) { $env:WATTPACK_FIRST_BATCH } else { '1' }
    if ($text -notmatch '^[1-9][0-9]{0,8}$' -or [int]$text -gt $BatchCount) {
        throw "WATTPACK_FIRST_BATCH is $text, expected 1 to $BatchCount. $notStarted"
    }
    $maintenance.FirstBatch = [int]$text
    $maintenance.BatchCount = $BatchCount
}

function Wait-Operator([int]$Batch) {
    $hostsToEmpty | ForEach-Object { Write-Host "Host $($_.Name)$(Format-Server $_.Server) is empty, and ready for maintenance." }
    do {
        $reply = Read-Host "Type ""done"" when the maintenance of batch $Batch is complete"
        if ($null -eq $reply) { throw 'Standard input ended. No later batch was started.' }
    } until ($reply.Trim() -eq 'done')
    Wait-Check {
        $hostsByServer.Clear()
        foreach ($entry in $hostsToEmpty) {
            $state = "$((Find-Host $entry.Name $entry.Server).ConnectionState)"
            if ($state -ne 'Connected') { "Host $($entry.Name)$(Format-Server $entry.Server) is in state $state, expected Connected." }
        }
    } 'No later batch was started.'
}

# Runs the moves that were added since the previous batch.
function Invoke-Batch([int]$Batch, [string]$Warnings) {
    if ($Batch -ge $maintenance.FirstBatch) {
        $isComplete = $false
        try {
            Write-Host "Batch $Batch of $($maintenance.BatchCount)"
            if ($Warnings) { Write-Host "Warning: $Warnings" }
            Invoke-Migration
            if ($hostsToEmpty.Count) { Wait-Operator $Batch }
            $isComplete = $true
        } finally {
            if (-not $isComplete) { Write-Host "To resume, run the script with WATTPACK_FIRST_BATCH=$Batch." }
        }
    }
    $planVMs.Clear()
    $planMoves.Clear()
    $hostsToEmpty.Clear()
    if ($Batch -eq $maintenance.BatchCount) { Write-Host 'The maintenance is complete.' }
}
