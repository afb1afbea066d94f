# Turns lines of (table, workload, row, text) into Markdown. A table whose name ends in | is turned on its side.
BEGIN { FS = "\t" }

function add(list, name) {
	if (!((list, name) in known))
		names[list, known[list, name] = ++count[list]] = name
}

{
	turned = sub(/\|$/, "", $1)
	row = turned ? $2 : $3
	column = turned ? $3 : $2
	add("tables", $1)
	add($1 "rows", row)
	add($1 "columns", column)
	cells[$1, row, column] = $4
}

function code(name) {
	newest = sub(/, newest$/, "", name)
	return (name ~ /^(--|pidx[ _]|perf (report -|script|sched|trace))/ ? "`" name "`" : name) (newest ? ", newest" : "")
}

END {
	for (t = 1; t <= count["tables"]; t++) {
		table = names["tables", t]
		printf "\n## %s\n\n|", table
		for (c = 1; c <= count[table "columns"]; c++)
			printf " | %s", code(names[table "columns", c])
		printf " |\n|---|"
		for (c = 1; c <= count[table "columns"]; c++)
			printf "---|"
		for (r = 1; r <= count[table "rows"]; r++) {
			printf "\n| %s |", code(names[table "rows", r])
			for (c = 1; c <= count[table "columns"]; c++)
				printf " %s |", cells[table, names[table "rows", r], names[table "columns", c]]
		}
		print ""
	}
}
