# SPDX-License-Identifier: GPL-2.0-or-later
# Draws accuracy.tsv as SVG. The model of Slurm's plugin would be far off the chart.
set terminal svg size 900,380 font "sans,12" background "white"
set datafile separator tab
set title "Mean error of a job's total energy on simulated nodes (%); the peers are models"
set style data histogram
set style fill solid noborder
set border 3
set tics nomirror
set grid ytics
set yrange [0:*]
set key below
methods = "sjoule EAR Kepler CEEMS"
colours = "#0072b2 #e69f00 #009e73 #cc79a7"
rows(method) = sprintf("<awk -F'\t' '$2 ~ /^%s/' accuracy.tsv", method)
plot for [i=1:4] rows(word(methods, i)) using 6:xtic(trim(strcol(1))) \
    title word(methods, i) linecolor rgb word(colours, i)
