Register-ArgumentCompleter -Native -CommandName onnxscope, onnxscope.exe -ScriptBlock {
    param($typed, $command, $cursor)
    $program, $words = $command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } |
        ForEach-Object { $_.Extent.Text.Trim("'", '"') }
    if ($typed) {
        & $program --complete @($words) $typed 2>$null | Where-Object { $_ }
    } else {
        # Windows PowerShell drops an empty argument. On Linux, only a quoted wildcard is passed on as it is.
        & $program --complete @($words) '*' 2>$null | Where-Object { $_ }
    }
}
