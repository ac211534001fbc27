// The page is the same for every model: the build joins the files of page/ into one, with a gap for the JSON.
#include "converter/inspect/inspect.h"
#include "converter/json.h"

namespace torchport {
namespace {

constexpr char kPage[] =
#include "page.inc"
    ;
constexpr std::string_view kGap = "{{inspection}}";

}  // namespace

std::string to_page(const Inspection& inspection) {
  // With no `<` in it, no name or string can end the element that holds the JSON.
  std::string json;
  for (const char letter : json_line(inspection)) {
    if (letter == '<') json += "\\u003c";
    else json += letter;
  }
  std::string page = kPage;
  return page.replace(page.find(kGap), kGap.size(), json);
}

}  // namespace torchport
