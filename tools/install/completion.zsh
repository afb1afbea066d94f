#compdef @COMMANDS@

local found

if found=$("@DATADIR@/pidx/complete" "${(@)words[1,CURRENT-1]}" "$PREFIX"); then
	compadd -- ${(f)found}
else
	compset -P '--[a-z-]##='
	_files
fi
