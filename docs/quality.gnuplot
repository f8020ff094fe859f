# Draws quality.svg from the `quality` and `curve` sections of tests/benchmark.sh: run `gnuplot quality.gnuplot` here.
# Columns: seconds and dB for plush, then for caliterra.
$Metrosplat << END
0.42 28.38 0.25 32.47
0.96 28.75 0.64 33.14
1.96 29.17 1.49 33.34
3.88 29.28 3.08 33.64
6.96 29.25 6.14 33.89
END
$FasterGS << END
19.8 28.82 20.3 31.76
114.6 29.19 94.2 32.02
END
$gsplat << END
194.6 29.13 131.5 33.07
END

set terminal svg size 860, 340 font "sans-serif,13" background "white"
set output "quality.svg"
set multiplot layout 1, 2
set logscale x
set xrange [0.2:300]
set xtics (0.3, 1, 3, 10, 30, 100, 300) nomirror
set ytics nomirror
set format y "%.1f"
set border 3
set grid linecolor "#dddddd" dashtype solid
set xlabel "Training time (s)"
set ylabel "Held-out PSNR (dB)"
set key bottom right
do for [capture = 0:1] {
  set title word("plush caliterra", capture + 1)
  set yrange [(capture ? 31.5 : 28.2):(capture ? 34.2 : 29.4)]
  plot $Metrosplat using (column(2 * capture + 1)):(column(2 * capture + 2)) title "Metrosplat" \
         with linespoints linewidth 2 pointtype 7 pointsize 0.7 linecolor "#0b6fb8", \
       $FasterGS using (column(2 * capture + 1)):(column(2 * capture + 2)) title "Faster-GS" \
         with linespoints linewidth 2 pointtype 5 pointsize 0.7 linecolor "#c4561a", \
       $gsplat using (column(2 * capture + 1)):(column(2 * capture + 2)) title "gsplat" \
         with points pointtype 9 pointsize 0.9 linecolor "#444444"
  unset key
}
unset multiplot
