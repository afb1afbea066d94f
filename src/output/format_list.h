/*
 * The table of formats. An entry stands for the constant PIDX_FORMAT_NAME, the struct format that
 * is called format_name, and the name that the command line takes.
 */
#pragma once

/* For --format. */
#define REPORT_FORMATS(ENTRY) ENTRY(TEXT, text) ENTRY(JSON, json) ENTRY(CSV, csv) ENTRY(TSV, tsv)

/* For --export. */
#define EXPORT_FORMATS(ENTRY)                                                                      \
	ENTRY(PPROF, pprof) ENTRY(FIREFOX, firefox) ENTRY(SPEEDSCOPE, speedscope)
