/*
 * The table of formats. An entry stands for the constant PIDX_FORMAT_NAME, the struct format that
 * is called format_name, and the name that the command line takes.
 */
#pragma once

/* For --format. */
// clang-format off
#define REPORT_FORMATS(ENTRY) \
	ENTRY(TEXT, text, "text") \
	ENTRY(JSON, json, "json") \
	ENTRY(CSV, csv, "csv") \
	ENTRY(TSV, tsv, "tsv")
// clang-format on

/* For --export. */
// clang-format off
#define EXPORT_FORMATS(ENTRY) \
	ENTRY(PPROF, pprof, "pprof") \
	ENTRY(FIREFOX, firefox, "firefox") \
	ENTRY(SPEEDSCOPE, speedscope, "speedscope") \
	ENTRY(LLVM_PROFGEN, llvm_profgen, "llvm-profgen") \
	ENTRY(BOLT, bolt, "bolt")
// clang-format on
