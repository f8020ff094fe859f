#include "page_files.h"

#include "metrosplat/metrosplat.hpp"

#ifdef MSP_PAGE_FOLDER

// Defines the string `symbol` as the text of a file. The assembler reads it, far faster than a compiler
// would.
#define MSP_EMBED(symbol, file)                                                                             \
  asm(".pushsection .rodata\n" #symbol ": .incbin \"" MSP_PAGE_FOLDER "/" file "\"\n.byte 0\n.popsection"); \
  extern "C" const char symbol[]  // NOLINT(bugprone-macro-parentheses): it is a declarator.

MSP_EMBED(scenetool_index_html, "index.html");
MSP_EMBED(scenetool_viewer_css, "viewer.css");
MSP_EMBED(scenetool_viewer_js, "viewer.js");
MSP_EMBED(scenetool_worker_js, "worker.js");
MSP_EMBED(scenetool_licences_txt, "licences.txt");

std::vector<scenetool::PageFile> scenetool::page_files() {
  return {{"licences.txt", "text/plain; charset=utf-8", scenetool_licences_txt},
          {"viewer.css", "text/css; charset=utf-8", scenetool_viewer_css},
          {"viewer.js", "text/javascript; charset=utf-8", scenetool_viewer_js},
          {"worker.js", "text/javascript; charset=utf-8", scenetool_worker_js},
          {"index.html", "text/html; charset=utf-8", scenetool_index_html}};
}

#else

std::vector<scenetool::PageFile> scenetool::page_files() {
  throw metrosplat::Error(MSP_ERROR_UNSUPPORTED,
                          "this scenetool was built without the viewer; run "
                          "sdk/scripts/install-dependencies.sh and build it again");
}

#endif
