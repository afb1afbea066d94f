#include "base/source_file.h"

#include "base/hash.h"

/* libiberty installs no header for it. */
void *md5_buffer(const char *bytes, size_t size, void *digest);

void source_file_hash(struct bytes bytes, uint8_t *hash)
{
	XXH128_canonical_t sum;

	XXH128_canonicalFromHash(&sum, XXH3_128bits(bytes.data, bytes.size));
	memcpy(hash, sum.digest, MD5_SIZE);
}

bool bytes_have_md5(struct bytes bytes, const uint8_t *md5)
{
	_Alignas(uint32_t) uint8_t own[MD5_SIZE];

	md5_buffer((const char *)bytes.data, bytes.size, own);
	return memcmp(own, md5, sizeof(own)) == 0;
}

bool source_file_has_md5(const char *path, const uint8_t *md5)
{
	SCOPED_MAPPED file = { 0 };

	pidx_error_free(mapped_open(path, &file));
	return file.bytes.size && bytes_have_md5(file.bytes, md5);
}
