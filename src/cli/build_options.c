#include "cli/build_options.h"

#include "cli/command.h"

bool build_options_take(struct build_options *options, int option)
{
	struct pidx_build_options *values = &options->values;

	switch (option) {
	case 'k':
		values->vmlinux = optarg;
		break;
	case OPTION_SYMFS:
		values->symfs = optarg;
		break;
	case OPTION_KALLSYMS:
		values->kallsyms = optarg;
		break;
	case OPTION_BUILDID_DIR:
		values->buildid_dir = optarg;
		break;
	case OPTION_SYMBOL_PATH:
		command_check(vec_push(&options->symbol_paths, optarg));
		values->symbol_paths = options->symbol_paths.at;
		values->symbol_path_count++;
		break;
	case OPTION_MAP_ADJUST:
		command_check(vec_push(&options->adjustments, optarg));
		values->map_adjustments = options->adjustments.at;
		values->map_adjustment_count++;
		break;
	case OPTION_NO_CACHE:
		values->no_cache = true;
		return true;
	case OPTION_NO_LINES:
		values->no_lines = true;
		break;
	case OPTION_UNWINDER:
		values->unwinder = command_choice("--unwinder", optarg, "rules libunwind");
		break;
	case OPTION_DEBUGINFOD:
		values->debuginfod = true;
		break;
	default:
		return false;
	}
	options->given = true;
	return true;
}

void build_options_deinit(struct build_options *options)
{
	vec_deinit(&options->symbol_paths);
	vec_deinit(&options->adjustments);
}
