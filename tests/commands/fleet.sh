# shellcheck shell=bash
# The commands of docs/fleet.md, on a ClickHouse server of the test's own.

# block LANGUAGE N: the page's Nth block of code in that language.
block() {
	awk -v start="\`\`\`$1" -v wanted="$2" '/^```/ { inside = $0 == start && ++seen == wanted; next } inside' "$TESTS/../docs/fleet.md"
}

start_server() {
	local port
	command -v clickhouse-client >/dev/null || skip 'there is no ClickHouse'
	port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	cat >server.xml <<-EOF
		<yandex>
		<listen_host>127.0.0.1</listen_host><tcp_port>$port</tcp_port>
		<path>$PWD/database/</path><mark_cache_size>1000000</mark_cache_size>
		<logger><console>1</console><level>error</level></logger>
		<profiles><default/></profiles><quotas><default/></quotas>
		<users><default><password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota></default></users>
		</yandex>
	EOF
	echo "<config><host>127.0.0.1</host><port>$port</port></config>" >clickhouse-client.xml
	PATH=$PATH:/usr/sbin clickhouse-server --config-file="$PWD/server.xml" &
	# shellcheck disable=SC2064
	trap "kill -9 $!" EXIT
	for _ in {1..150}; do
		[ -z "$(ss -Hltn "sport = $port")" ] || return 0
		sleep 0.2
	done
	fail "the server did not start"
}

sql() {
	clickhouse-client --query "$1"
}

test_sql_gives_the_top_functions_of_pquery() {
	local host inputs=()
	for host in 1 2 3; do
		mkperf random $host.data --seed $host --samples 2000 --hostname host$host --symfs root$host
		pidx build -q $host.data --symfs root$host
		inputs+=(-i "$host.data")
	done
	start_server
	sql "$(block sql 1)"
	eval "$(block sh 1)"
	same "$(pquery "${inputs[@]}" --sort symbol --format tsv | awk -F '\t' 'NR > 1 { print $2, $4 }' | add_up | sort -k 2,2nr -k 1,1 | head -n 20)" \
		"$(sql "$(block sql 2)" | tr '\t' ' ')"
	same "$(rows host "${inputs[@]}" | sort)" "$(sql 'SELECT host, count() FROM samples GROUP BY host ORDER BY host' | tr '\t' ' ')"
}

test_awkward_names_load_as_they_are() {
	local names=(-worker "'quoted'" "'" '=a,"b"' "a,'b" "x,\"'y" ' padded ' '\N' @home +1) name
	for name in "${names[@]}"; do printf '%s\n' "comm : $name" 'sample ip=0x10610'; done | with_app --hostname -host
	pidx build -q
	start_server
	sql "$(block sql 1)"
	eval "$(block sh 1)"
	same "$(printf -- '-host\t0\t%s\n' "${names[@]}")" "$(sql 'SELECT host, wall_time_ns, comm FROM samples ORDER BY time_ns FORMAT TabSeparatedRaw')"
	# As it is, the file loads too, and no cell of it is a formula.
	pquery --samples --format csv | tee samples.csv | sql 'INSERT INTO samples FORMAT CSVWithNames'
	same 20 "$(sql 'SELECT count() FROM samples')"
	lacks "$(python3 -c 'import csv, sys; [print(*row, sep="\n") for row in csv.reader(sys.stdin)]' <samples.csv)" '^ *([=+@]|-[a-z])'
}

test_fields_load_beside_the_usual_columns() {
	may_record
	perf record -q -N --no-bpf-event -e raw_syscalls:sys_exit,cpu-clock -- ls missing >/dev/null 2>&1 || [ -s perf.data ] ||
		skip "perf may not record tracepoints here"
	pidx build -q
	start_server
	sql "$(block sql 1)"
	sql "$(block sql 3)"
	eval "$(block sh 2)"
	same "$(rows trace.ret -e sys_exit --where 'trace.ret < 0' | sort -n)" "$(sql "$(block sql 4)" | tr '\t' ' ')"
	same "$(pidx info --format json | jq .samples)" "$(sql 'SELECT count() FROM samples')"
}
