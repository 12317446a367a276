#include "model/value.h"

const NoteInfo note_table[NOTE_COUNT] = {
    {"not-recorded", "it was not measured at the time"},
    {"offline", "this /proc is a copy, or belongs to another PID namespace"},
    {"disabled", "counters are turned off by --no-counters"},
    {"unsupported", "this CPU, virtual machine or kernel has no such event"},
    {"denied", "no permission for this process or event"},
    {"no-descriptors", "the descriptor budget is spent"},
    {"pending", "just attached: there is no interval yet"},
    {"not-counted", "the process ran, but the event never got a hardware counter"},
    {"scaled", "the event had a counter for part of the time"},
    {"approximate", "a near substitute, or an earlier reading that may have changed"},
    {"partial", "a lower bound: some threads, time or members are not covered"},
};

const NoteInfo *notes_first(Notes notes) {
    return &note_table[__builtin_ctz(notes)];
}

Notes notes_merge(Notes a, Notes b) {
    const Notes missing = (a | b) & NOTES_MISSING;
    return missing ? missing & -missing : a | b;
}

Value value_divide(Value numerator, Value denominator) {
    Value quotient = {.notes = notes_merge(numerator.notes, denominator.notes)};
    if (!value_missing(quotient) && denominator.number != 0)
        quotient.number = numerator.number / denominator.number;
    return quotient;
}

Value value_percent(Value part, Value whole) {
    return value_divide((Value){100 * part.number, part.notes}, whole);
}

bool sum_notes_add(SumNotes *sum, Notes term, bool matters) {
    if (term & NOTES_MISSING) {
        sum->reasons = notes_merge(sum->reasons, term);
        sum->estimates |= matters ? NOTE_PARTIAL : 0;
        return false;
    }
    sum->estimates |= term;
    sum->any = true;
    return true;
}

Notes sum_notes(const SumNotes *sum, Notes empty) {
    if (sum->any)
        return sum->estimates;
    return sum->reasons ? sum->reasons : empty;
}
