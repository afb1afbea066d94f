# shellcheck shell=bash
# An item of a list that matches nothing is named, also when the others match.

workload() {
	mkperf script perf.data <<-EOF
		event : cpu/event=1,umask=2/
		event : faults
		symbol at=0x400 size=0x100 : main
		symbol at=0x500 size=0x100 : pair<int, long>
		symbol at=0x600 size=0x100 : leaf
		elf id=app : $PWD/app
		exec pid=10 : app
		mmap id=app start=0x10000 : $PWD/app
		sample t=2000000000 chain=U,0x10610,0x10410 cpu=1
		comm tid=11 : one,two
		sample tid=11 chain=U,0x10510,0x10410
		sample t=3000000000 event=1 chain=U,0x10610,0x10410
	EOF
	pidx build -q
}

# note OPTION...: what pquery says beside its answer.
note() {
	{ pquery "$@" >answer; } 2>&1
	has "$(cat answer)" '^ +[0-9.]+% '
}

test_a_mistyped_item_is_named() {
	workload
	same "pquery: --comm: nothing matches 'apq' (the nearest are: app)" "$(note --comm app,apq)"
	same "pquery: --event: nothing matches 'fautls' (the nearest are: faults)" "$(note --event fautls,cpu/event=1,umask=2/)"
	same "pquery: --symbol: nothing matches 'laef' (the nearest are: leaf)" "$(note --symbol 'laef,pair<int, long>')"
	same "pquery: --dso: nothing matches 'libzzz.so'" "$(note --dso app,libzzz.so)"
	same "pquery: --pid: nothing matches '77'; --pid: nothing matches '80-90'" "$(note --pid 77,10,80-90)"
	same "pquery: --tid: nothing matches '77'" "$(note --tid 11,77)"
	same "pquery: --cpu: nothing matches '7'" "$(note --cpu 1,7)"
	same "pquery: --ip: nothing matches 'app:611'" "$(note --ip 10610,app:611)"
	same "pquery: --focus: nothing matches 'z{2,3}'" "$(note --focus 'leaf,z{2,3}')"
	same "pquery: --ignore: nothing matches 'laef' (the nearest are: leaf)" "$(note --ignore laef)"
	same "pquery: --callers: nothing matches 'zzz'" "$(note --callers leaf,zzz)"
	same "pquery: --annotate: nothing matches 'zzz'" "$(note --annotate leaf,zzz)"
	same 'pquery: --time: window 2 lies outside the recording' "$(note --time '1,2.5 20,21')"
	has "$(note --comm "app,$(seq -s , 500)")" "'10'; --comm: more items match nothing$"
}

test_names_with_commas_are_no_mistakes() {
	workload
	same '' "$(
		note --comm one,two
		note --comm 'app, one,two'
		note --event faults,cpu/event=1,umask=2/
		note --symbol 'pair<int, long>,leaf'
		note --focus 'pair<int, long>,^le'
		note --ignore '^pair'
		note --dso app,"$PWD/app" --pid 10,1-20 --cpu 0,1 --time 0%-50%,50%-100%
	)"
}
