/* The table's rows as a tree. No function here recurses, and each takes linear time. */
#pragma once

#include "base/map.h"
#include "table/marks.h"
#include "table/sort.h"

#define TREE_NONE UINT32_MAX

typedef struct {
    uint32_t parent, child, sibling;
} Links;

typedef struct TaskNode TaskNode;

typedef struct {
    Row *rows;
    Links *links;
    size_t count, row_capacity, link_capacity;

    /* Working memory of tree_add_by_parent(). */
    TaskNode *task_nodes;
    Links *task_links;
    size_t task_node_capacity, task_link_capacity;
    Map by_pid;
    TaskList preorder;
} Tree;

/* Removes every row. `rows` is not NULL afterwards, so it can be walked. */
void tree_clear(Tree *tree);
/* Returns the row's index. */
uint32_t tree_add(Tree *tree, Row row, uint32_t parent);

/* Adds each task under its parent, if it or a descendant matches the filter and no ancestor is
 * collapsed. A task whose parent is not among `tasks` is a root. */
void tree_add_by_parent(Tree *tree, const TaskList *tasks, const char *filter, const Marks *marks);

/* Adds `ancestor` and its descendants among `tasks` to `family`. */
void tree_list_descendants(const TaskList *tasks, const Task *ancestor, TaskList *family);

/* Rearranges `rows` so that each is before its children, with siblings in `order`. The links are
 * of no use afterwards. */
void tree_flatten(Tree *tree, const SortItem *order);
void tree_free(Tree *tree);
