/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Charts as inline SVG. */
#include "sjoule/chart.h"

#include <math.h>
#include <string.h>

#include "sjoule/html.h"

#define WIDTH 900
#define LINE_HEIGHT 240
#define ROW_HEIGHT 24
#define LABEL_BYTES 24

/* Okabe and Ito's palette, which colour-blind readers can tell apart. */
static const char *const colours[CHART_MAX_PARTS] = {"#0072b2", "#e69f00", "#009e73",
                                                     "#cc79a7", "#56b4e9", "#d55e00"};

struct axis {
    double end, tick;
    double from_px, to_px;
};

/* From 0 to `most`, with about five round ticks. */
static struct axis axis_of(double most, double from_px, double to_px)
{
    if (!isnormal(most) || most < 0)
        most = 1;
    double power = pow(10, floor(log10(most / 5))), ratio = most / 5 / power;
    double tick = power * (ratio > 5 ? 10 : ratio > 2.001 ? 5 : ratio > 1.001 ? 2 : 1);

    return (struct axis){ceil(most / tick - 1e-9) * tick, tick, from_px, to_px};
}

static int ticks(const struct axis *axis)
{
    return (int)lround(axis->end / axis->tick);
}

static double place(const struct axis *axis, double value)
{
    return axis->from_px + (axis->to_px - axis->from_px) * value / axis->end;
}

static bool is_drawn(struct sj_maybe figure)
{
    return figure.known && isfinite(figure.value);
}

static void begin(FILE *out, int height, const char *unit)
{
    fprintf(out, "<svg role=img viewBox='0 0 %d %d' width=%d aria-label='Chart of ", WIDTH, height,
            WIDTH);
    html_text(out, unit);
    fputs("'>\n", out);
}

static void label(FILE *out, double x, double y, const char *anchor, const char *text)
{
    char tag[80];

    snprintf(tag, sizeof(tag), "text x=%.1f y=%.1f text-anchor=%s", x, y, anchor);
    html_element(out, tag, "%s", text);
}

static void number(FILE *out, double x, double y, const char *anchor, double value)
{
    char text[32];

    snprintf(text, sizeof(text), value >= 1000 && value < 1e12 ? "%.0f" : "%.4g", value);
    label(out, x, y, anchor, text);
}

static void rule(FILE *out, double x, double y, double to_x, double to_y)
{
    fprintf(out, "<path class=rule d='M%.1f %.1fL%.1f %.1f'/>\n", x, y, to_x, to_y);
}

void chart_line(FILE *out, const char *unit, double top, const struct chart_point *points,
                size_t count)
{
    double last_seconds = 0, most = 0;

    for (size_t i = 0; i < count; i++) {
        last_seconds = fmax(last_seconds, points[i].seconds);
        most = is_drawn(points[i].figure) ? fmax(most, points[i].figure.value) : most;
    }
    double unit_seconds = last_seconds > 4 * 3600 ? 3600 : last_seconds > 300 ? 60 : 1;
    struct axis x = axis_of(last_seconds / unit_seconds, 60, WIDTH - 20);
    struct axis y = axis_of(top > 0 ? top : most, LINE_HEIGHT - 40, 28);

    begin(out, LINE_HEIGHT, unit);
    label(out, x.from_px, 14, "start", unit);
    label(out, x.to_px, LINE_HEIGHT - 4, "end",
          unit_seconds > 60  ? "hours"
          : unit_seconds > 1 ? "minutes"
                             : "seconds");
    for (int i = 0; i <= ticks(&y); i++) {
        rule(out, x.from_px, place(&y, i * y.tick), x.to_px, place(&y, i * y.tick));
        number(out, x.from_px - 8, place(&y, i * y.tick) + 4, "end", i * y.tick);
    }
    for (int i = 0; i <= ticks(&x); i++)
        number(out, place(&x, i * x.tick), y.from_px + 18, "middle", i * x.tick);
    fprintf(out,
            "<path fill=none stroke='%s' stroke-width=2.5 stroke-linecap=round"
            " stroke-linejoin=round d='",
            colours[0]);
    /* The "h0" makes a dot of a point that stands alone. */
    for (size_t i = 0; i < count; i++)
        if (is_drawn(points[i].figure))
            fprintf(out, i && is_drawn(points[i - 1].figure) ? "L%.1f %.1f" : "M%.1f %.1fh0",
                    place(&x, points[i].seconds / unit_seconds), place(&y, points[i].figure.value));
    fputs("'/>\n</svg>\n", out);
}

static struct sj_maybe total_of(const struct chart_bar *bar, size_t nparts)
{
    struct sj_maybe total = {0};

    for (size_t part = 0; part < nparts; part++)
        if (is_drawn(bar->parts[part]))
            total = sj_known(total.value + bar->parts[part].value);
    return total;
}

static void draw_bar(FILE *out, const struct axis *x, double y, const struct chart_bar *bar,
                     size_t nparts)
{
    size_t length = strnlen(bar->label, LABEL_BYTES);
    char text[LABEL_BYTES + 4];
    double end = 0;

    while (length && (bar->label[length] & 0xc0) == 0x80)
        length--; /* not within a character */
    snprintf(text, sizeof(text), "%.*s%s", (int)length, bar->label,
             bar->label[length] ? "..." : "");
    label(out, x->from_px - 8, y + 13, "end", text);
    for (size_t part = 0; part < nparts; part++) {
        if (!is_drawn(bar->parts[part]) || bar->parts[part].value <= 0)
            continue;
        double start_px = place(x, end);
        end += bar->parts[part].value;
        fprintf(out, "<rect x=%.1f y=%.1f width=%.1f height=17 fill='%s'/>\n", start_px, y,
                place(x, end) - start_px, colours[part]);
    }
    struct sj_maybe total = total_of(bar, nparts);
    if (total.known)
        number(out, place(x, end) + 6, y + 13, "start", total.value);
    else
        label(out, x->from_px + 6, y + 13, "start", "not measured");
}

static void legend(FILE *out, double from_px, const char *const *names, size_t nparts)
{
    for (size_t part = 0; nparts > 1 && part < nparts; part++) {
        double left_px = from_px + 110 * (double)part;
        fprintf(out, "<rect x=%.0f y=4 width=12 height=12 fill='%s'/>\n", left_px, colours[part]);
        label(out, left_px + 17, 14, "start", names[part]);
    }
}

void chart_bars(FILE *out, const char *unit, const char *const *names, size_t nparts,
                const struct chart_bar *bars, size_t count)
{
    int top_px = nparts > 1 ? 28 : 4, bottom_px = top_px + ROW_HEIGHT * (int)count;
    double most = 0;

    for (size_t i = 0; i < count; i++)
        most = fmax(most, total_of(&bars[i], nparts).value);
    struct axis x = axis_of(most, 190, WIDTH - 80);

    begin(out, bottom_px + 24, unit);
    legend(out, x.from_px, names, nparts);
    for (int i = 0; i <= ticks(&x); i++) {
        rule(out, place(&x, i * x.tick), top_px - 3, place(&x, i * x.tick), bottom_px);
        number(out, place(&x, i * x.tick), bottom_px + 16, "middle", i * x.tick);
    }
    label(out, x.from_px - 20, bottom_px + 16, "end", unit);
    for (size_t i = 0; i < count; i++)
        draw_bar(out, &x, top_px + ROW_HEIGHT * (double)i, &bars[i], nparts);
    fputs("</svg>\n", out);
}

static void draw_column(FILE *out, const struct axis *y, double left_px, double width_px,
                        const struct chart_bar *bar, size_t nparts, const char *unit)
{
    double end = 0;

    fputs("<g>", out);
    html_element(out, "title", "%s: %.6g %s", bar->label, total_of(bar, nparts).value, unit);
    for (size_t part = 0; part < nparts; part++) {
        if (!is_drawn(bar->parts[part]) || bar->parts[part].value <= 0)
            continue;
        double base_px = place(y, end);
        end += bar->parts[part].value;
        fprintf(out, "<rect x=%.1f y=%.1f width=%.1f height=%.1f fill='%s'/>\n", left_px,
                place(y, end), width_px, base_px - place(y, end), colours[part]);
    }
    fputs("</g>\n", out);
}

void chart_columns(FILE *out, const char *unit, const char *const *names, size_t nparts,
                   const struct chart_bar *bars, size_t count)
{
    const double from_px = 60, to_px = WIDTH - 30, label_px = 90;
    double pitch_px = fmin((to_px - from_px) / (double)count, label_px), most = 0;
    size_t every = (size_t)ceil(label_px / pitch_px);

    for (size_t i = 0; i < count; i++)
        most = fmax(most, total_of(&bars[i], nparts).value);
    struct axis y = axis_of(most, LINE_HEIGHT - 24, 32);

    begin(out, LINE_HEIGHT, unit);
    label(out, from_px - 8, 14, "end", unit);
    legend(out, from_px + 20, names, nparts);
    for (int i = 0; i <= ticks(&y); i++) {
        rule(out, from_px, place(&y, i * y.tick), to_px, place(&y, i * y.tick));
        number(out, from_px - 8, place(&y, i * y.tick) + 4, "end", i * y.tick);
    }
    for (size_t i = 0; i < count; i++) {
        double left_px = from_px + pitch_px * (double)i;
        if (total_of(&bars[i], nparts).known)
            draw_column(out, &y, left_px + 0.1 * pitch_px, 0.8 * pitch_px, &bars[i], nparts, unit);
        if (i % every == 0)
            label(out, left_px + pitch_px / 2, y.from_px + 18, "middle", bars[i].label);
    }
    fputs("</svg>\n", out);
}
