# Draws the time to the first call graph as bars, from the lines that tables.awk reads. Each workload has its own scale.
BEGIN {
	FS = "\t"
	bars = split("perf report -g|perf report -g, newest|samply|hotspot-perfparser|Build and --callgraph|Reading the file (cat)", rows, "|")
}

$1 == "First call graph" && $5 != "" {
	if (!($2 in longest))
		workloads[++count] = $2
	for (b = 1; b <= bars; b++)
		if ($3 == rows[b] && (seconds[$2, b] = $5) > longest[$2])
			longest[$2] = $5
	longest[$2] += 0
}

END {
	printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"840\" height=\"%d\" font-family=\"sans-serif\" font-size=\"12\">\n", 150 * int((count + 1) / 2) + 10
	print "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>"
	for (w = 1; w <= count; w++) {
		x = 130 + 420 * ((w - 1) % 2)
		y = 22 + 150 * int((w - 1) / 2)
		printf "<text x=\"%d\" y=\"%d\" font-weight=\"bold\">%s</text>\n", x, y, workloads[w]
		for (b = 1; b <= bars; b++) {
			time = seconds[workloads[w], b]
			width = 225 * time / longest[workloads[w]]
			ours = rows[b] ~ /^Build/
			printf "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%s</text>", x - 6, y + 19 * b, ours ? "pidx" : rows[b] ~ /newest/ ? "the newest perf" : rows[b] ~ /cat/ ? "reading the file" : rows[b]
			printf "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"15\" fill=\"%s\"/>", x, y + 19 * b - 12, width, ours ? "#e4572e" : "#9aa3b1"
			printf "<text x=\"%.1f\" y=\"%d\">%s</text>\n", x + width + 5, y + 19 * b, time ? sprintf("%.2f s", time) : "no answer"
		}
	}
	print "</svg>"
}
