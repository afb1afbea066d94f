/* How far compressed data may grow, so that a small file cannot fill the memory or the disk. */
#pragma once

#include "base/error.h"

static inline MUST struct pidx_error *growth_check(uint64_t packed, uint64_t unpacked,
						   unsigned most_ratio)
{
	const uint64_t always_allowed = 256 << 20;

	if (unpacked > always_allowed && unpacked / most_ratio > packed)
		return error_new("its compressed data grows by more than %u times", most_ratio);
	return NULL;
}
