#include "present/export/html/page.hpp"

#include <fmt/core.h>

#include "base/base64.hpp"

// The assembler takes in the bundles that esbuild made.
#define EMBED(symbol, file) \
    __asm__(".section .rodata\n" #symbol ": .incbin \"" TASKSCOPE_UI_DIRECTORY "/" file "\"\n.byte 0\n.previous")
EMBED(viewer_script, "viewer.js");
EMBED(viewer_style, "viewer.css");
extern "C" __attribute__((visibility("hidden"))) const char viewer_script[];
extern "C" __attribute__((visibility("hidden"))) const char viewer_style[];

namespace taskscope {

std::string viewer_page(std::string_view data) {
    // It comes first in the file, and the script that removes it comes last.
    constexpr const char* kIfCutShort =
        "If this message stays, the report was cut short: copy it again, or write it anew with `taskscope report`.";
    return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:; connect-src 'self'">
<link rel="icon" href="data:,">
<title>taskscope</title>
</head>
<body>
<div id="app"><p class="loading">Loading… {}</p><noscript>The taskscope viewer needs JavaScript.</noscript></div>
<style>{}</style>
<script id="report" type="application/octet-stream">{}</script>
<script>{}</script>
</body>
</html>
)",
                       data.empty() ? "" : kIfCutShort, static_cast<const char*>(viewer_style),
                       base64(std::as_bytes(std::span(data))), static_cast<const char*>(viewer_script));
}

}  // namespace taskscope
