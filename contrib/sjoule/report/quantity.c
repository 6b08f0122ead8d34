/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Numbers with either decimal mark, and the units of the factors. */
#include "sjoule/report/quantity.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "sjoule/report/words.h"

#define DIGITS "0123456789"
#define GROUPING ".,' "
#define MINUS_SIGN "\xE2\x88\x92"
#define MAX_MAGNITUDE 1e9

static const struct {
    const char *code, *sign;
} currencies[] = {{"EUR", "€"},  {"GBP", "£"},  {"USD", NULL}, {"CHF", NULL}, {"SEK", NULL},
                  {"NOK", NULL}, {"DKK", NULL}, {"PLN", NULL}, {"CZK", NULL}, {"CAD", NULL},
                  {"AUD", NULL}, {"JPY", NULL}, {"CNY", NULL}, {"INR", "₹"},  {"KRW", "₩"}};

static bool skip(const char **at, const char *prefix)
{
    bool found = prefix && strncmp(*at, prefix, strlen(prefix)) == 0;

    *at += found ? strlen(prefix) : 0;
    return found;
}

/* Past the sign and the currency, in either order. Accountants put a loss in brackets. */
static const char *skip_prefix(const char *at, bool *negative)
{
    for (const char *before = NULL; at != before && !strchr(DIGITS, *at);) {
        before = at;
        *negative |= skip(&at, "-") || skip(&at, MINUS_SIGN) || skip(&at, "(");
        at += strspn(at, " +$'");
        for (size_t i = 0; i < SJ_COUNT(currencies); i++)
            if (skip(&at, currencies[i].code) || skip(&at, currencies[i].sign))
                break;
    }
    return at;
}

/* The last point or comma is the decimal mark, unless it is there twice. */
static void find_mark(struct quantity *quantity, const char *text, size_t length)
{
    size_t last = length, whole = strspn(text, DIGITS);

    while (last && !strchr(".,", text[last - 1]))
        last--;
    if (!last--)
        return;
    quantity->mark = text[last];
    if (memchr(text, text[last], last))
        quantity->mark = text[last] == '.' ? ',' : '.';
    quantity->doubtful =
        whole == last && whole >= 1 && whole <= 3 && *text != '0' && length == whole + 4;
}

/* Copy with a decimal point and no grouping. Groups must have three digits. */
static bool normalise(char *out, const char *text, size_t length, char mark)
{
    bool fraction = false;

    for (size_t i = 0; i < length; i++) {
        if (text[i] == mark)
            *out++ = '.';
        else if (!strchr(GROUPING, text[i]))
            *out++ = text[i];
        else if (fraction || !i || *text == '0' || strspn(text + i + 1, DIGITS) != 3)
            return false;
        fraction |= text[i] == mark;
    }
    *out = '\0';
    return true;
}

bool quantity_parse(struct quantity *quantity, const char *text, char mark)
{
    char plain[64], *end;
    bool negative = false;

    *quantity = (struct quantity){0};
    text = skip_prefix(text, &negative);
    size_t length = strspn(text, DIGITS GROUPING);
    while (length && text[length - 1] == ' ')
        length--;
    find_mark(quantity, text, length);
    if (length && (text[length] | 0x20) == 'e' && strcspn(text + length, DIGITS) <= 2 &&
        strpbrk(text + length, DIGITS)) {
        length += 1 + strspn(text + length + 1, DIGITS "+-");
        quantity->doubtful = false;
    }
    if (!mark)
        mark = quantity->mark;
    if (length >= sizeof(plain) || !normalise(plain, text, length, mark))
        return false;
    quantity->value = (negative ? -1 : 1) * strtod(plain, &end);
    /* The one digit that a unit may have is that of CO2. */
    const char *rest = text + length, *digit = strpbrk(rest, DIGITS "-");
    if (digit && *digit == '2' && digit > rest && (digit[-1] | 0x20) == 'o')
        digit = strpbrk(digit + 1, DIGITS);
    return end != plain && !*end && !digit && fabs(quantity->value) < MAX_MAGNITUDE;
}

static double grams_in(const char *text)
{
    return has_word(text, "kg kgco kilograms")           ? 1e3
           : has_word(text, "lb lbs lbco lbsco pounds")  ? 453.59237
           : has_word(text, "t tco tonne tonnes")        ? 1e6
           : has_word(text, "g gco geqco gr gram grams") ? 1
                                                         : 0;
}

static const char *currency_in(const char *text)
{
    for (size_t i = 0; i < SJ_COUNT(currencies); i++)
        if (has_word(text, currencies[i].code) ||
            (currencies[i].sign && strstr(text, currencies[i].sign)))
            return currencies[i].code;
    return NULL;
}

/* A single letter may as well name a tariff, so it must stand before the energy. */
static bool is_in_cents(const char *text, bool names_energy)
{
    static const char *const patterns[] = {"*[cp]?[km]wh*", "*[cp]?/?[km]wh*", "*[cp]?per?[km]wh*"};
    bool placed = !names_energy;

    for (size_t i = 0; i < SJ_COUNT(patterns); i++)
        placed |= fnmatch(patterns[i], text, FNM_CASEFOLD) == 0;
    return strstr(text, "¢") ||
           has_word(text, "ct cts cent cents centimes eurocent pence rp öre øre ore Öre") ||
           (has_word(text, "c p") && placed);
}

struct unit unit_find(enum sj_factor factor, const char *text)
{
    double kwh = strcasestr(text, "kwh") ? 1 : strcasestr(text, "mwh") ? 1e3 : 0;
    bool cents = is_in_cents(text, kwh > 0);

    if (factor == SJ_FACTOR_PUE)
        return (struct unit){.scale = 1};
    if (factor == SJ_FACTOR_CARBON) {
        double grams = grams_in(text);
        return grams && kwh ? (struct unit){.scale = grams / kwh}
                            : (struct unit){.partial = grams > 1 || kwh > 1 || currency_in(text)};
    }
    if (strcasestr(text, "co2") || strcasestr(text, "co₂"))
        return (struct unit){.partial = true};
    return (struct unit){kwh ? (cents ? 0.01 : 1) / kwh : 0, cents && !kwh, currency_in(text)};
}
