# Makes lowdown's roff fit a terminal of 80 columns. Left alone it boxes every cell of a table and
# gives all columns one width, hyphenates options, and sets code in a font that terminals lack.

BEGIN { WIDTH = 70; GAP = 2; print "'\\\" t" }

function shown_length(text) {
  gsub(/\\f(\(..|.)|\\&/, "", text)
  gsub(/\\\(..|\\\[[^]]*\]|\\./, "x", text)
  return length(text)
}

function measure(    row, column, size, words, count) {
  for (column = 1; column <= columns; column++) {
    width[column] = least[column] = 1
    for (row = 1; row <= rows; row++) {
      size = shown_length(cell[row, column])
      if (size > width[column]) width[column] = size
      for (count = split(cell[row, column], words, " "); count > 0; count--) {
        size = shown_length(words[count])
        if (size > least[column]) least[column] = size
      }
    }
  }
}

# Takes from the widest column until the table fits, but breaks no word.
function narrow(    column, total, widest) {
  do {
    total = widest = 0
    for (column = 1; column <= columns; column++) {
      total += width[column] + GAP
      if (width[column] > least[column] && (!widest || width[column] > width[widest])) widest = column
    }
  } while (widest && total - GAP > WIDTH && width[widest]--)
}

function print_format(font,    column, line) {
  for (column = 1; column <= columns; column++) {
    line = line substr(alignment[column], 1, 1) font "w(" width[column] "n)"
    if (column < columns) line = line GAP " "
  }
  print line (font ? "" : ".")
}

function print_table(    row, column, line, text, spaced) {
  # If the first column wraps, only a space shows where a row starts.
  for (row = 2; row <= rows; row++) if (shown_length(cell[row, 1]) > width[1]) spaced = 1
  # A terminal has no pages, but groff warns of a row that crosses the end of one.
  print ".if n .ne 200v\n.TS\ntab(|);"
  print_format("b")
  print_format("")
  for (row = 1; row <= rows; row++) {
    line = ""
    for (column = 1; column <= columns; column++) {
      text = "\\&" cell[row, column]
      if (shown_length(text) > width[column] || text ~ /\|/) text = "T{\n" text "\nT}"
      line = line (column > 1 ? "|" : "") text
    }
    print line (row == 1 ? "\n_" : spaced && row < rows ? "\n.sp" : "")
  }
  print ".TE"
}

{ gsub(/\\f(\(C[BR]|C)/, "\\fB") }
# A bare hyphen may be set as one that no shell takes.
!/^\./ && !/\\h/ { gsub(/\\?-/, "\\-") }

/^\.TH / { print; print ".nr HY 0\n.nh\n.ds AD l\n.ad l"; next }
/^\.TS/ { in_table = 1; rows = columns = 0; split("", cell); next }
/^\.TE/ { measure(); narrow(); print_table(); in_table = 0; next }
!in_table { print; next }

/^T\{$/ { rows++; place = 1; next }
/^T\}.T\{$/ { place++; next }
/^T\}$/ { next }
!rows { columns = split($0, alignment, " "); next }
{ cell[rows, place] = cell[rows, place] (cell[rows, place] == "" ? "" : " ") $0 }
