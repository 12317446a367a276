# Turns `tmux capture-pane -peN` into SVG. Set `columns` to the terminal's width. Each word is placed
# by itself, so that the columns line up whatever the font.
BEGIN {
  split("#14171c #e5636c #7fc26b #e3c069 #4a7fd6 #c678dd #4fbccb #d6dae0", palette, " ")
  plain = palette[8]; ink = plain
  cell = 8.4; line = 18; margin = 10
}

function set_style(codes,    code, count, i) {
  count = split(codes == "" ? "0" : codes, code, ";")
  for (i = 1; i <= count; i++) {
    if (code[i] == 0) { ink = plain; paper = ""; bold = 0 }
    else if (code[i] == 1) bold = 1
    else if (code[i] == 38) { ink = "#7c828c"; i += 2 }
    else if (code[i] == 39) ink = plain
    else if (code[i] == 49) paper = ""
    else if (code[i] >= 30 && code[i] <= 37) ink = palette[code[i] - 29]
    else if (code[i] >= 40 && code[i] <= 47) paper = palette[code[i] - 39]
  }
}

# Not every awk counts characters, so this drops UTF-8's continuation bytes. Run it with LC_ALL=C.
function cells(text) {
  gsub(/[\200-\277]/, "", text)
  return length(text)
}

function escaped(text) {
  gsub(/&/, "\\&amp;", text); gsub(/</, "\\&lt;", text); gsub(/>/, "\\&gt;", text)
  return text
}

function draw(text,    top, word) {
  top = margin + (NR - 1) * line
  if (paper != "" && text != "")
    papers = papers sprintf("<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n",
                            margin + x * cell, top, cells(text) * cell, line, paper)
  while (match(text, /[^ ]+/)) {
    word = substr(text, RSTART, RLENGTH)
    x += RSTART - 1
    text = substr(text, RSTART + RLENGTH)
    words = words sprintf("<text x=\"%.1f\" y=\"%d\" fill=\"%s\"%s>%s</text>\n", margin + x * cell,
                          top + 14, ink, bold ? " font-weight=\"bold\"" : "", escaped(word))
    x += cells(word)
  }
  x += length(text)
}

{
  x = 0
  count = split($0, parts, /\033\[/)
  draw(parts[1])
  for (part = 2; part <= count; part++) {
    end = index(parts[part], "m")
    set_style(substr(parts[part], 1, end - 1))
    draw(substr(parts[part], end + 1))
  }
}

END {
  width = columns * cell + 2 * margin; height = NR * line + 2 * margin
  printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 0 %d %d\">\n",
         width, height, width, height
  printf "<rect width=\"%d\" height=\"%d\" rx=\"6\" fill=\"%s\"/>\n", width, height, palette[1]
  printf "<g shape-rendering=\"crispEdges\">\n%s</g>\n", papers
  printf "<g font-family=\"DejaVu Sans Mono, Menlo, monospace\" font-size=\"14\">\n%s</g>\n</svg>\n", words
}
