/* What the SVG's script needs beside the frames: their names, and the stacks that are not drawn. */
#pragma once

#include "output/flame/flame.h"

MUST struct pidx_error *flame_put_stacks(struct flame *flame, struct writer *writer);
