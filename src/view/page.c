#include "view/page.h"

#include "base/embed.h"
#include "base/error.h"

#include <string.h>

// clang-format off
#define SCRIPTS(X) \
	X(about) \
	X(ask) \
	X(dom) \
	X(flame) \
	X(functions) \
	X(main) \
	X(names) \
	X(pickers) \
	X(plot) \
	X(state) \
	X(tables) \
	X(time)
// clang-format on
#define EMBED_SCRIPT(name) EMBED(page_##name, "src/view/page/" #name ".js");
#define LIST_SCRIPT(name) { #name ".js", "text/javascript; charset=utf-8", page_##name },

EMBED(page_html, "src/view/page/index.html");
EMBED(page_style, "src/view/page/style.css");
EMBED(page_icon, "src/view/page/icon.svg");
SCRIPTS(EMBED_SCRIPT)

static const struct page_file files[] = { { "", "text/html; charset=utf-8", page_html },
					  { "style.css", "text/css; charset=utf-8", page_style },
					  { "icon.svg", "image/svg+xml", page_icon },
					  SCRIPTS(LIST_SCRIPT) };

const struct page_file *page_find(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(files); i++)
		if (strcmp(files[i].name, name) == 0)
			return &files[i];
	return NULL;
}
