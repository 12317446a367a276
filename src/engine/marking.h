/* Tagging tasks, and opening and closing branches and groups. */
#pragma once

#include "engine/engine.h"

bool engine_is_tagged(const Engine *engine, const Task *task);
void engine_tag(Engine *engine, const Task *task, bool tagged);
void engine_tag_family(Engine *engine, const Task *ancestor);
void engine_untag_all(Engine *engine);

/* Opens or closes a branch or a group. Call engine_apply() after this and the next. */
void engine_fold(Engine *engine, const Row *row);
/* Opens everything if anything is closed. Otherwise it closes all but the roots of a tree. */
void engine_fold_all(Engine *engine);
