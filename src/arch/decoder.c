#include "arch/decoder.h"

#include "arch/x86_decode.h"

#include <stdlib.h>

enum {
	PLACE_BITS = 16,
	POOL_WORDS = 1 << 18,
	BLANK_BYTES = 128 /* more zeroes than any padding has */
};

struct decoded {
	const uint8_t *bytes;
	struct instruction instruction;
};

struct decoder {
	const struct arch *arch;
	struct x86_decoder *x86;
	uint32_t used;
	uint32_t places[1 << PLACE_BITS]; /* in the pool, plus one, by the address of the bytes */
	uint64_t pool[POOL_WORDS];	  /* each is cut off after its last effect */
};

struct pidx_error *decoder_create(const struct arch *arch, pthread_mutex_t *lock,
				  struct decoder **out)
{
	SCOPED(release_memory) struct decoder *decoder = calloc(1, sizeof(*decoder));

	if (!decoder)
		return error_no_memory();
	decoder->arch = arch;
	SCOPED_LOCK(lock);
	if (!arch->decode)
		TRY(x86_decoder_create(arch, &decoder->x86));
	*out = decoder;
	decoder = NULL;
	return NULL;
}

void decoder_destroy(struct decoder *decoder)
{
	if (decoder)
		x86_decoder_destroy(decoder->x86);
	free(decoder);
}

static struct decoded *at_place(struct decoder *decoder, uint32_t place)
{
	return (struct decoded *)&decoder->pool[place - 1];
}

/* Zeroes decode as instructions on some machines, and a walk would go on through all of them. */
static bool is_blank(struct cursor code)
{
	static const uint8_t zeroes[BLANK_BYTES];

	return code.left >= BLANK_BYTES && memcmp(code.next, zeroes, BLANK_BYTES) == 0;
}

static uint32_t decode(struct decoder *decoder, struct cursor code)
{
	if (POOL_WORDS - decoder->used < sizeof(struct decoded) / sizeof(*decoder->pool) + 1) {
		memset(decoder->places, 0, sizeof(decoder->places));
		decoder->used = 0;
	}
	struct decoded fresh = { .bytes = code.next };
	uint32_t place = decoder->used + 1;

	if (decoder->x86)
		x86_decode(decoder->x86, code, &fresh.instruction);
	else
		decoder->arch->decode(code, &fresh.instruction);
	size_t size = offsetof(struct decoded, instruction.effects) +
		      fresh.instruction.effect_count * sizeof(struct effect);

	memcpy(at_place(decoder, place), &fresh, size);
	decoder->used += (uint32_t)((size - 1) / sizeof(*decoder->pool) + 1);
	return place;
}

const struct instruction *decoder_read(struct decoder *decoder, struct cursor code)
{
	uintptr_t key = (uintptr_t)code.next;
	uint32_t *place = &decoder->places[(key + (key >> PLACE_BITS) * 40503) % (1 << PLACE_BITS)];

	if (!code.left || is_blank(code))
		return NULL;
	if (!*place || at_place(decoder, *place)->bytes != code.next)
		*place = decode(decoder, code);
	const struct instruction *instruction = &at_place(decoder, *place)->instruction;

	return instruction->size ? instruction : NULL;
}
