Register-ArgumentCompleter -Native -CommandName onnxscope, onnxscope.exe -ScriptBlock {
    param($typed, $command, $cursor)
    $program, $words = $command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } |
        ForEach-Object { $_.Extent.Text.Trim("'", '"') }
    # Windows PowerShell drops an empty argument, so ask for every word and select here.
    $start = if ($typed.StartsWith('-')) { '-' } else { '*' }
    & $program --complete @($words) $start 2>$null | Where-Object { $_ -and $_.StartsWith($typed) }
}
