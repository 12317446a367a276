/* Compiles the text of a formula or a condition to steps, by recursive descent. */
#include "table/formula.h"

#include "base/alloc.h"
#include "base/nearest.h"
#include "base/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"

/* From the loosest to the tightest. */
typedef enum {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_COMPARISON,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_SIGN,
} Level;

typedef struct {
    Formula *formula;
    const char *text, *next;
    size_t depth;
    Level loosest;
    FormulaLookup *lookup;
    void *context;
    Error *error;
} Parser;

typedef struct {
    const char *sign;
    Level level;
    StepKind kind;
} Operator;

/* The first match is taken, so "<=" must come before "<". */
static const Operator operators[] = {
    {"||", LEVEL_OR, STEP_OR},
    {"&&", LEVEL_AND, STEP_AND},
    {"<=", LEVEL_COMPARISON, STEP_AT_MOST},
    {"<", LEVEL_COMPARISON, STEP_LESS},
    {">=", LEVEL_COMPARISON, STEP_AT_LEAST},
    {">", LEVEL_COMPARISON, STEP_MORE},
    {"==", LEVEL_COMPARISON, STEP_EQUAL},
    {"!=", LEVEL_COMPARISON, STEP_UNEQUAL},
    {"+", LEVEL_SUM, STEP_ADD},
    {"-", LEVEL_SUM, STEP_SUBTRACT},
    {"*", LEVEL_PRODUCT, STEP_MULTIPLY},
    {"/", LEVEL_PRODUCT, STEP_DIVIDE},
};

static bool parse_level(Parser *parser, Level level);

size_t formula_name_length(const char *text) {
    return strspn(text, LETTERS) ? strspn(text, LETTERS DIGITS "_") : 0;
}

static bool fail(const Parser *parser, const char *problem) {
    return error_at(parser->error, parser->text, (size_t)(parser->next - parser->text), "%s",
                    problem);
}

static char peek(Parser *parser) {
    parser->next += strspn(parser->next, " \t");
    return *parser->next;
}

static bool emit(Parser *parser, Step step) {
    Formula *formula = parser->formula;
    formula->cost += 1 + (step.column && step.column->formula ? step.column->formula->cost : 0);
    if (formula->cost > FORMULA_COST_MAX)
        return fail(parser, "more than 4096 terms, with those of the formulas that it names");
    RESERVE(formula->steps, formula->capacity, formula->count + 1);
    formula->steps[formula->count++] = step;
    return true;
}

/* NULL if none of that level comes next. */
static const Operator *next_operator(Parser *parser, Level level) {
    peek(parser);
    for (size_t i = 0; i < LENGTH(operators); i++)
        if (operators[i].level == level && text_starts_with(parser->next, operators[i].sign))
            return &operators[i];
    return NULL;
}

/* Checks that what has just been parsed is a truth, or else a number. */
static bool expect(const Parser *parser, bool truth) {
    const Formula *formula = parser->formula;
    if ((formula->steps[formula->count - 1].kind >= STEP_LESS) == truth)
        return true;
    return fail(parser, truth ? "expected < <= > >= == or !="
                              : "a comparison is not a number; join comparisons with && or ||");
}

/* Reads text in quotes, and adds a step that compares the column with it. */
static Step *parse_quoted(Parser *parser, const Column *column) {
    const char quote = peek(parser);
    const char *end = quote == '"' || quote == '\'' ? strchr(parser->next + 1, quote) : NULL;
    if (!end)
        fail(parser, "expected text in quotes");
    if (!end || !emit(parser, (Step){.kind = STEP_HAS_TEXT, .column = column}))
        return NULL;
    Step *step = &parser->formula->steps[parser->formula->count - 1];
    step->text = alloc_substring(parser->next + 1, (size_t)(end - parser->next - 1));
    return step;
}

static bool parse_match(Parser *parser, const Column *column) {
    const bool negated = *parser->next == '!';
    const char *sign = parser->next + negated;
    parser->next = sign + 1;
    Step *step = parse_quoted(parser, column);
    if (!step)
        return false;
    if (!(step->pattern = pattern_compile(step->text, parser->error)))
        return fail(parser, parser->error->message);
    parser->next += strlen(step->text) + 2;
    free(step->text);
    step->text = alloc_substring(sign, (size_t)(parser->next - sign));
    return !negated || emit(parser, (Step){.kind = STEP_NOT});
}

static bool parse_text_comparison(Parser *parser, const Column *column) {
    if (peek(parser) == '~' || text_starts_with(parser->next, "!~"))
        return parse_match(parser, column);
    const Operator *found = next_operator(parser, LEVEL_COMPARISON);
    if (!found || (found->kind != STEP_EQUAL && found->kind != STEP_UNEQUAL))
        return fail(parser, "expected == != ~ or !~ after a text column");
    parser->next += strlen(found->sign);
    Step *step = parse_quoted(parser, column);
    if (!step)
        return false;
    char **text = &step->text;
    const char *end = parser->next + 1 + strlen(*text);
    if (column->words) {
        const int word = nearest_choose(*text, column->words, column->word_count, parser->error);
        if (word < 0)
            return fail(parser, parser->error->message);
        alloc_assign(text, column->words[word]);
    }
    parser->next = end + 1;
    return found->kind == STEP_EQUAL || emit(parser, (Step){.kind = STEP_NOT});
}

static bool parse_number(Parser *parser) {
    char *end = NULL;
    const double number = strtod(parser->next, &end);
    if (end == parser->next)
        return fail(parser, "expected a number");
    if (!isfinite(number))
        return fail(parser, "the number is too large");
    static const char prefixes[] = "KMGT";
    const char *prefix =
        formula_name_length(end) == 1 ? strchr(prefixes, toupper((unsigned char)*end)) : NULL;
    parser->next = end + (prefix != NULL);
    return emit(parser, (Step){.kind = STEP_NUMBER,
                               .number = number,
                               .power = prefix ? (uint8_t)(prefix - prefixes + 1) : 0});
}

/* K means what it does on the screen: 1000 among counts, and otherwise 1024. */
static void apply_prefixes(Formula *formula, size_t first) {
    bool has_counts = false, has_bytes = false;
    for (const Step *step = formula->steps + first; step < formula->steps + formula->count;
         step++) {
        has_counts |= step->column && step->column->format == FORMAT_COUNT;
        has_bytes |= step->column && step->column->format == FORMAT_BYTES;
    }
    for (Step *step = formula->steps + first; step < formula->steps + formula->count; step++)
        for (; step->power > 0; step->power--)
            step->number *= has_counts && !has_bytes ? 1000 : 1024;
}

static bool parse_name(Parser *parser, size_t length) {
    char *name = alloc_substring(parser->next, length);
    Step step = {.kind = STEP_SECONDS};
    bool found = true;
    bool compared = false;
    if (strcasecmp(name, "SECONDS") != 0) {
        step = (Step){.kind = STEP_COLUMN,
                      .column = parser->lookup(parser->context, name, parser->error)};
        found = step.column != NULL;
        compared = found && step.column->format == FORMAT_TEXT && parser->loosest == LEVEL_OR;
        if (found && !compared &&
            (step.column->format == FORMAT_TEXT || step.column->format == FORMAT_DATE))
            found = error_set(parser->error, "%s is text, not a number", step.column->name);
    }
    free(name);
    if (!found)
        return fail(parser, parser->error->message);
    parser->next += length;
    return compared ? parse_text_comparison(parser, step.column) : emit(parser, step);
}

static bool parse_parentheses(Parser *parser) {
    if (++parser->depth > FORMULA_NESTING_MAX)
        return fail(parser, "parentheses nest more than 32 deep");
    parser->next++;
    if (!parse_level(parser, parser->loosest))
        return false;
    if (peek(parser) != ')')
        return fail(parser, "expected ')'");
    parser->next++;
    parser->depth--;
    return true;
}

static bool parse_operand(Parser *parser) {
    const char first = peek(parser);
    if (first == '(')
        return parse_parentheses(parser);
    if (first == '{') {
        const char *end = strchr(parser->next, '}');
        return end ? parse_name(parser, (size_t)(end + 1 - parser->next))
                   : fail(parser, "this '{' has no '}'");
    }
    if (formula_name_length(parser->next))
        return parse_name(parser, formula_name_length(parser->next));
    if (strspn(parser->next, DIGITS "."))
        return parse_number(parser);
    return fail(parser, "expected a number, a column, {EVENT} or '('");
}

static bool parse_signed(Parser *parser) {
    bool negative = false;
    for (; peek(parser) == '-'; parser->next++)
        negative = !negative;
    return parse_operand(parser) &&
           (!negative || (expect(parser, false) && emit(parser, (Step){.kind = STEP_NEGATE})));
}

static bool parse_negated(Parser *parser) {
    bool negated = false;
    for (; peek(parser) == '!'; parser->next++)
        negated = !negated;
    return parse_level(parser, LEVEL_COMPARISON) &&
           (!negated || (expect(parser, true) && emit(parser, (Step){.kind = STEP_NOT})));
}

static bool parse_level(Parser *parser, Level level) {
    if (level == LEVEL_SIGN)
        return parse_signed(parser);
    if (level == LEVEL_NOT)
        return parse_negated(parser);
    const size_t first = parser->formula->count;
    if (!parse_level(parser, level + 1))
        return false;
    const bool joins_truths = level < LEVEL_NOT;
    for (const Operator *found; (found = next_operator(parser, level));) {
        if (!expect(parser, joins_truths))
            return false;
        parser->next += strlen(found->sign);
        if (!parse_level(parser, level + 1) || !expect(parser, joins_truths) ||
            !emit(parser, (Step){.kind = found->kind}))
            return false;
        if (level == LEVEL_COMPARISON)
            apply_prefixes(parser->formula, first);
    }
    return true;
}

static bool compile(Parser parser) {
    if (strlen(parser.text) > FORMULA_LENGTH_MAX)
        return error_set(parser.error, "it is longer than %d bytes", FORMULA_LENGTH_MAX);
    const bool condition = parser.loosest == LEVEL_OR;
    if (!parse_level(&parser, parser.loosest))
        return false;
    apply_prefixes(parser.formula, 0);
    return expect(&parser, condition) &&
           (peek(&parser) == '\0' ||
            fail(&parser, condition ? "expected && || or the end" : "expected + - * / or the end"));
}

bool formula_compile(Formula *formula, const char *text, FormulaLookup *lookup, void *context,
                     Error *error) {
    return compile((Parser){formula, text, text, 0, LEVEL_SUM, lookup, context, error});
}

bool formula_compile_condition(Formula *formula, const char *text, FormulaLookup *lookup,
                               void *context, Error *error) {
    return compile((Parser){formula, text, text, 0, LEVEL_OR, lookup, context, error});
}

void formula_free(Formula *formula) {
    for (size_t i = 0; i < formula->count; i++) {
        free(formula->steps[i].text);
        pattern_free(formula->steps[i].pattern);
    }
    free(formula->steps);
    *formula = (Formula){0};
}
