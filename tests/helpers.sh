# shellcheck shell=bash
# What the command tests share. A test runs in an empty folder, and ends at its first failure.

# fault MESSAGE: the test has failed, whatever becomes of the status.
fault() {
	echo "$1" >>"$FAULTS/commands"
}

trap 'fault "${BASH_SOURCE[0]##*/}:$LINENO: status $?: $BASH_COMMAND"' ERR

# Bash runs that trap for nothing under `if`, `!`, `&&` and `||`, so our own commands report for
# themselves. Only `exits`, `may_exit` and `refuses` allow them a status other than 0.
watched() {
	local status=0

	command "$@" || status=$?
	[[ $status = 0 || $status = "${allowed_status-}" ]] || fault "status $status: $*"
	return $status
}
pidx() { watched pidx "$@"; }
pquery() { watched pquery "$@"; }
pview() { watched pview "$@"; }
mkperf() { watched mkperf "$@"; }

skip() {
	echo "$1"
	exit 77
}

fail() {
	echo "$1" >&2
	return 1
}

# same EXPECTED ACTUAL
same() {
	diff -u --label expected --label actual <(printf '%s\n' "$1") <(printf '%s\n' "$2") >&2
}

# has TEXT PATTERN
has() {
	grep -qE -- "$2" <<<"$1" || fail "no '$2' in: ${1:0:2000}"
}

lacks() {
	! grep -E -- "$2" <<<"$1" >&2 || fail "there is '$2'"
}

# exits STATUS COMMAND...: unlike `!` and `|| true`, it takes no crash for the failure that is expected.
exits() {
	local status=0 allowed_status=$1

	"${@:2}" || status=$?
	[ "$status" = "$1" ] || { fault "status $status, not $1: ${*:2}" && return 1; }
}

# may_exit STATUS COMMAND...: for `if`, where both success and that status are right.
may_exit() {
	local status=0 allowed_status=$1

	"${@:2}" || status=$?
	[[ $status = 0 || $status = "$1" ]] || fault "status $status, neither 0 nor $1: ${*:2}"
	return $status
}

# refuses STATUS PATTERN COMMAND...: it exits so, with one such line on standard error and no output.
refuses() {
	local status=0 allowed_status=$1

	"${@:3}" >refused.out 2>refused.err || status=$?
	has "$(cat refused.err)" "$2"
	same "$1 1 0" "$status $(wc -l <refused.err) $(wc -c <refused.out)"
}

# rows KEYS [OPTION]...: a line for each row of a table, with its keys and its samples.
rows() {
	pquery --format json --sort "$@" |
		jq -r --arg keys "$1" '.events[].rows[] | [.[($keys | split(","))[]], .samples] | join(" ")'
}

# Takes the leading zeroes from addresses.
unpadded() {
	sed -E 's/0x0+([0-9a-f])/0x\1/g'
}

stacks() {
	pquery --folded --weight samples "$@"
}

# findings [INDEX]: a line for each finding of pidx health, with its kind, subject and samples.
findings() {
	pidx health --format json "$@" | jq -r '.findings[] | "\(.kind) \(.subject) \(.samples)"'
}

# mostly PERCENT PATTERN LINES: lines that match hold that share of the weights, which end the lines.
mostly() {
	PATTERN=$2 awk -v least="$1" '{ all += $NF } $0 ~ ENVIRON["PATTERN"] { found += $NF }
		END { exit !(all && 100 * found >= least * all) }' <<<"$3" ||
		fail "less than $1% is '$2' in: $(awk '{ print $NF, $0 }' <<<"$3" | sort -rn | head -n 8)"
}

# truth_of EVENT [AWK CONDITION]: folded stacks by period, from the lines of mkperf --truth.
truth_of() {
	awk -v event="$1" "\$1 == event && ${2:-1} { sum[\$7] += \$6 } END { for (stack in sum) print stack, sum[stack] }" truth | sort
}

# Adds up the weights, which end the lines, of lines that are otherwise the same.
add_up() {
	awk '{ weight = $NF; $NF = ""; sum[$0] += weight } END { for (key in sum) printf "%s%.0f\n", key, sum[key] }' | sort
}

# A program at 0x10000 whose functions main, mid and leaf are at 0x10400, 0x10500 and 0x10600.
app_script() {
	cat <<-EOF
		symbol at=0x400 size=0x100 : main
		symbol at=0x500 size=0x100 : mid
		symbol at=0x600 size=0x100 : leaf
		elf id=app : $PWD/app
		buildid id=app : $PWD/app
		exec pid=10 : app
		mmap start=0x10000 : $PWD/app
	EOF
}

# with_app [MKPERF OPTION]...: writes perf.data from that program and the script on standard input.
with_app() {
	local script
	script=$(cat)
	{ grep '^event' <<<"$script" || true; app_script; grep -v '^event' <<<"$script" || true; } |
		mkperf script perf.data "$@"
}

# compile OUTPUT PROGRAM [FLAG]...: a program of tests/programs, with frame pointers.
compile() {
	gcc -O0 -fno-omit-frame-pointer -Wl,--build-id -o "$1" "$TESTS/programs/$2" "${@:3}"
}

may_record() {
	perf record -q -N -e cpu-clock -o probe.data -- true >/dev/null 2>&1 || skip "perf may not record here"
}

# record [PERF OPTION]... -- COMMAND: writes perf.data, and leaves the build-id cache empty.
record() {
	may_record
	perf record -q -N -e cpu-clock -F 5000 -o perf.data "$@"
}

needs_lmdb_0_9() {
	pkg-config --max-version 0.9.89 lmdb || skip 'it knows only the files of LMDB 0.9'
}

# Those in tests/indexes.
needs_kept_indexes() {
	[ "$(getconf LONG_BIT) $(printf '\1\0' | od -An -td2 | xargs)" = '64 1' ] || skip 'they are of a 64-bit, little-endian host'
	needs_lmdb_0_9
}

build_id() {
	readelf -n "$1" 2>/dev/null | awk '/Build ID/ { print $3 }'
}

# in_browser SCENARIO URL: one of tests/web/scenarios.js.
in_browser() {
	node "$TESTS/web/browser.js" "$@"
}

# Root may read and write anything, unless it gives that right up.
as_ordinary_user() {
	if [ "$(id -u)" = 0 ]; then setpriv --bounding-set -dac_override,-dac_read_search "$@"; else "$@"; fi
}

# sample_instructions BINARY FUNCTION...: writes perf.data, with a sample at each instruction of those.
sample_instructions() {
	local offset address size start length

	read -r offset address size < <(readelf -lW "$1" | awk '$1 == "LOAD" && /R.E/ { print $2, $3, $6 }')
	{
		echo "mmap start=$((0x10000000 + address / 4096 * 4096)) length=$(((address % 4096 + size + 4095) / 4096 * 4096)) offset=$((offset / 4096 * 4096)) : $PWD/$1"
		nm -S "$1" | NAMES=" ${*:2} " awk 'NF == 4 && index(ENVIRON["NAMES"], " " $4 " ") && !seen[$1]++ { print $1, $2 }' |
			while read -r start length; do
				llvm-objdump -d --no-show-raw-insn --start-address="0x$start" --stop-address=$((0x$start + 0x$length)) "$1" |
					sed -n 's/^ *\([0-9a-f]*\): .*/\1/p'
			done | while read -r address; do echo "sample ip=$((0x10000000 + 0x$address))"; done
	} | mkperf script perf.data --arch "${ARCH:-$(uname -m)}"
}

# places [OPTION]...: each distinct chain of functions and lines, from the innermost.
places() {
	pquery -g folded,0,srcline "$@" | sed -n 's/^[0-9.]*% //p' | sort -u
}
