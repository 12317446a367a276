#include "model/field.h"

#include <math.h>

uint64_t field_bits(const void *structure, const Field *field) {
    const void *place = field_place(structure, field);
    return field->size == 1   ? *(const uint8_t *)place
           : field->size == 2 ? *(const uint16_t *)place
           : field->size == 4 ? *(const uint32_t *)place
                              : *(const uint64_t *)place;
}

double field_number(const void *structure, const Field *field) {
    const void *place = field_place(structure, field);
    if (field->type >= FIELD_AMOUNT)
        return *(const double *)place;
    if (field->type == FIELD_SIGNED)
        return *(const int32_t *)place;
    if (field->type != FIELD_SIGNED_64 && field->type != FIELD_OPTIONAL)
        return (double)field_bits(structure, field);
    const int64_t number = *(const int64_t *)place;
    return number < 0 && field->type == FIELD_OPTIONAL ? NAN : (double)number;
}

const char *field_text(const void *structure, const Field *field) {
    const void *place = field_place(structure, field);
    const char *text = field->type == FIELD_CHARS ? place : *(const char *const *)place;
    return text ? text : "";
}
