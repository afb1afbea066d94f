/* Times are kept in nanoseconds. */
#pragma once

#define NS_PER_SECOND 1000000000
