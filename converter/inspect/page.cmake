# Joins the files of page/ and the layout library into one HTML file, as the C++ string literal in page.inc.

set(TORCHPORT_DAGRE /usr/lib/python3/dist-packages/xstatic/pkg/dagre/data/dagre.min.js CACHE FILEPATH
    "dagre's bundle for browsers, which `scripts/setup build` installs")
set(TORCHPORT_DAGRE_LICENCE /usr/share/doc/python3-xstatic-dagre/copyright CACHE FILEPATH "Its licence")

# Sets `variable` to the files' contents, and has a change in one of them configure the build again.
function(read_files variable)
  foreach(path ${ARGN})
    file(READ ${path} content)
    string(APPEND joined "${content}\n")
  endforeach()
  set(${variable} "${joined}" PARENT_SCOPE)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
endfunction()

block()
  file(GLOB styles CONFIGURE_DEPENDS inspect/page/*.css)
  file(GLOB scripts CONFIGURE_DEPENDS inspect/page/*.js)
  read_files(styles ${styles})
  read_files(scripts ${scripts})
  read_files(dagre ${TORCHPORT_DAGRE})
  read_files(licence ${TORCHPORT_DAGRE_LICENCE})
  read_files(page ${CMAKE_CURRENT_LIST_DIR}/page/page.html)
  string(CONFIGURE "${page}" page @ONLY)
  file(CONFIGURE OUTPUT generated/page.inc CONTENT [[R"page(@page@)page"]] @ONLY)
endblock()
target_include_directories(torchport_converter PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
