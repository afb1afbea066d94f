# A small parallel build, for the examples of critical-path.md.
all: shop-O0 shop-O2 shop-O3

shop-%: shop.c
	gcc -$* -g -pthread $< -o $@
