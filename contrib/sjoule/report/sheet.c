/* SPDX-License-Identifier: GPL-2.0-or-later */
/* iconv and libcsv, with a line number for each row. */
#include "sjoule/report/sheet.h"

#include <csv.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "sjoule/command.h"

#define MAX_FILE_MB 256

struct scan {
    int (*take)(void *, const struct sheet_row *);
    void *arg;
    int rc;
    bool filled;
    struct sheet_row row;
};

/* NULL if the bytes are not text in this encoding. */
static char *decode(const char *encoding, char *bytes, size_t size)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    size_t room = 3 * size;
    char *text = allocate(room + 1, 1), *end = text;
    bool opened = (intptr_t)converter != -1;
    bool done = opened && iconv(converter, &bytes, &size, &end, &room) != (size_t)-1;

    if (opened)
        iconv_close(converter);
    if (done && text + strlen(text) == end)
        return text;
    free(text);
    return NULL;
}

char *sheet_load(const char *path, struct sj_error *err)
{
    struct stat status;

    if (stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > MAX_FILE_MB << 20)) {
        sj_errprintf(err, "not a file of at most %d MB", MAX_FILE_MB);
        return NULL;
    }
    FILE *file = fopen(path, "re");
    if (!file) {
        sj_errprintf(err, "%m");
        return NULL;
    }
    char *bytes = allocate((size_t)status.st_size + 3, 1);
    size_t size = fread(bytes, 1, (size_t)status.st_size, file);
    size_t mark = memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    bool wide = memcmp(bytes, "\xFF\xFE", 2) == 0 || memcmp(bytes, "\xFE\xFF", 2) == 0;
    char *text = decode(wide ? "UTF-16" : "UTF-8", bytes + mark, size - mark);
    if (!text && !(text = decode("CP1252", bytes, size)))
        sj_errprintf(err, "not text; export the table as CSV in UTF-8");
    fclose(file);
    free(bytes);
    return text;
}

/* The bytes of a blank here. Spreadsheets put no-break spaces in numbers and times. */
static size_t blank_length(const char *at, const char *end)
{
    if ((unsigned char)*at <= ' ')
        return 1;
    if (end - at >= 2 && memcmp(at, "\xC2\xA0", 2) == 0)
        return 2;
    return end - at >= 3 && memcmp(at, "\xE2\x80\xAF", 3) == 0 ? 3 : 0;
}

static void on_cell(void *data, size_t size, void *arg)
{
    struct scan *scan = arg;
    size_t used = 0, kept = 0;

    if (scan->row.count == SHEET_MAX_COLUMNS)
        return;
    char *cell = scan->row.cells[scan->row.count++];
    for (const char *at = data, *end = size ? at + size : at;
         at < end && used < SHEET_CELL_SIZE - 1;) {
        size_t blank = blank_length(at, end);
        if (!blank) {
            cell[used++] = *at++;
            kept = used;
        } else if (used && used == kept) {
            cell[used++] = ' ';
        }
        at += blank;
    }
    cell[kept] = '\0';
    scan->filled |= kept;
}

static void on_row(int terminator, void *arg)
{
    struct scan *scan = arg;

    (void)terminator;
    if (scan->filled && !scan->rc)
        scan->rc = scan->take(scan->arg, &scan->row);
    while (scan->row.count)
        *scan->row.cells[--scan->row.count] = '\0';
    scan->filled = false;
}

/* libcsv would take a tab for padding even where it is the delimiter. */
static int is_space(unsigned char c)
{
    return c == ' ';
}

int sheet_scan(const char *text, char delimiter, int (*take)(void *, const struct sheet_row *),
               void *arg)
{
    struct scan scan = {.take = take, .arg = arg};
    struct csv_parser parser;

    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, is_space);
    for (size_t length; *text && !scan.rc; text += length) {
        length = strcspn(text, "\r\n");
        length += text[length] == '\r';
        length += text[length] == '\n';
        scan.row.line++;
        if (csv_parse(&parser, text, length, on_cell, on_row, &scan) != length)
            exit(complain("out of memory"));
    }
    csv_fini(&parser, on_cell, on_row, &scan);
    csv_free(&parser);
    return scan.rc;
}
