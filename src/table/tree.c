#include "table/tree.h"

#include "base/alloc.h"
#include "table/filter.h"

#include <stdlib.h>

struct TaskNode {
    uint32_t walk;        /* For break_loops(): the first walk to the root that passed here. */
    uint32_t row;         /* TREE_NONE if its children are not shown. */
    uint32_t first, size; /* Its subtree's processes, in `preorder`. */
    bool matches, kept;
};

static void make_room_for_row(Tree *tree) {
    if (tree->count >= tree->row_capacity) {
        RESERVE(tree->rows, tree->row_capacity, tree->count + 1);
        RESERVE(tree->links, tree->link_capacity, tree->count + 1);
    }
}

void tree_clear(Tree *tree) {
    tree->count = 0;
    make_room_for_row(tree);
}

uint32_t tree_add(Tree *tree, Row row, uint32_t parent) {
    make_room_for_row(tree);
    tree->rows[tree->count] = row;
    tree->links[tree->count] = (Links){parent, TREE_NONE, TREE_NONE};
    return (uint32_t)tree->count++;
}

/* Makes `node` the first child of its parent, or the first root. */
static void prepend(Links *links, uint32_t node, uint32_t *root) {
    uint32_t *head = links[node].parent == TREE_NONE ? root : &links[links[node].parent].child;
    links[node].sibling = *head;
    *head = node;
}

static uint32_t next_in_preorder(const Links *links, uint32_t node) {
    if (links[node].child != TREE_NONE)
        return links[node].child;
    while (node != TREE_NONE && links[node].sibling == TREE_NONE)
        node = links[node].parent;
    return node == TREE_NONE ? node : links[node].sibling;
}

static void find_parents(Tree *tree, const TaskList *tasks) {
    map_clear(&tree->by_pid);
    /* A process comes before its main thread, which has the same PID. */
    for (size_t i = tasks->count; i-- > 0;)
        map_put(&tree->by_pid, (uint64_t)tasks->items[i]->key.pid, &tasks->items[i]);
    for (size_t i = 0; i < tasks->count; i++) {
        const Task *task = tasks->items[i];
        const Task *const *parent =
            task_is_thread(task) ? map_get(&tree->by_pid, (uint64_t)task->process->key.pid) : NULL;
        if (!parent || *parent == task)
            parent = map_get(&tree->by_pid, (uint64_t)task->process->ppid);
        /* A process that started after the child is not its parent, but has reused the PID. */
        const bool real = parent && task_key_start((*parent)->key) <= task_key_start(task->key);
        tree->task_links[i] =
            (Links){real ? (uint32_t)(parent - tasks->items) : TREE_NONE, TREE_NONE, TREE_NONE};
        tree->task_nodes[i] = (TaskNode){.walk = TREE_NONE, .row = TREE_NONE};
    }
}

static void break_loops(Tree *tree, uint32_t count) {
    for (uint32_t walk = 0; walk < count; walk++) {
        uint32_t node = walk;
        for (; node != TREE_NONE && tree->task_nodes[node].walk == TREE_NONE;
             node = tree->task_links[node].parent)
            tree->task_nodes[node].walk = walk;
        if (node != TREE_NONE && tree->task_nodes[node].walk == walk)
            tree->task_links[node].parent = TREE_NONE;
    }
}

static void keep_matches(Tree *tree, const TaskList *tasks, const char *filter) {
    for (uint32_t i = 0; i < tasks->count; i++) {
        if (!filter_matches_task(filter, tasks->items[i]))
            continue;
        tree->task_nodes[i].matches = true;
        for (uint32_t node = i; node != TREE_NONE && !tree->task_nodes[node].kept;
             node = tree->task_links[node].parent)
            tree->task_nodes[node].kept = true;
    }
}

/* Threads stay out of the sums, since their process already holds their counts. */
static void measure_subtrees(Tree *tree, const TaskList *tasks, uint32_t root) {
    tree->preorder.count = 0;
    for (uint32_t node = root; node != TREE_NONE;) {
        tree->task_nodes[node].first = (uint32_t)tree->preorder.count;
        if (!task_is_thread(tasks->items[node]))
            task_list_add(&tree->preorder, tasks->items[node]);
        const uint32_t next = next_in_preorder(tree->task_links, node);
        const uint32_t open = next == TREE_NONE ? TREE_NONE : tree->task_links[next].parent;
        for (; node != open; node = tree->task_links[node].parent)
            tree->task_nodes[node].size =
                (uint32_t)tree->preorder.count - tree->task_nodes[node].first;
        node = next;
    }
}

/* Returns the first root. */
static uint32_t link_tasks(Tree *tree, const TaskList *tasks) {
    RESERVE(tree->task_nodes, tree->task_node_capacity, tasks->count);
    RESERVE(tree->task_links, tree->task_link_capacity, tasks->count);
    find_parents(tree, tasks);
    break_loops(tree, (uint32_t)tasks->count);
    uint32_t root = TREE_NONE;
    for (uint32_t node = (uint32_t)tasks->count; node-- > 0;)
        prepend(tree->task_links, node, &root);
    measure_subtrees(tree, tasks, root);
    return root;
}

void tree_list_descendants(const TaskList *tasks, const Task *ancestor, TaskList *family) {
    Tree tree = {0};
    link_tasks(&tree, tasks);
    for (size_t i = 0; i < tasks->count; i++)
        for (size_t j = 0; tasks->items[i] == ancestor && j < tree.task_nodes[i].size; j++)
            task_list_add(family, tree.preorder.items[tree.task_nodes[i].first + j]);
    tree_free(&tree);
}

void tree_add_by_parent(Tree *tree, const TaskList *tasks, const char *filter, const Marks *marks) {
    const uint32_t root = link_tasks(tree, tasks);
    keep_matches(tree, tasks, filter);
    for (uint32_t node = root; node != TREE_NONE; node = next_in_preorder(tree->task_links, node)) {
        TaskNode *task_node = &tree->task_nodes[node];
        const uint32_t parent = tree->task_links[node].parent;
        const uint32_t parent_row = parent == TREE_NONE ? TREE_NONE : tree->task_nodes[parent].row;
        if (!task_node->kept || (parent != TREE_NONE && parent_row == TREE_NONE))
            continue;
        Row row = {.task = tasks->items[node],
                   .has_children = tree->task_links[node].child != TREE_NONE,
                   .dimmed = !task_node->matches};
        /* An ancestor that does not match stays open, so that the match below it is shown. */
        const bool collapsed =
            row.has_children && task_node->matches && marks_has(marks, MARK_COLLAPSED, row.task);
        if (collapsed) {
            row.members = tree->preorder.items + task_node->first;
            row.member_count = task_node->size;
        }
        const uint32_t added = tree_add(tree, row, parent_row);
        task_node->row = collapsed ? TREE_NONE : added;
    }
}

/* Moves each row to the place that its link's `child` gives. */
static void move_rows(Tree *tree) {
    Links *links = tree->links;
    for (uint32_t node = 0; node < tree->count; node++) {
        while (links[node].child != node) {
            const uint32_t place = links[node].child;
            const Row displaced = tree->rows[place];
            tree->rows[place] = tree->rows[node];
            tree->rows[node] = displaced;
            links[node].child = links[place].child;
            links[place].child = place;
        }
    }
}

void tree_flatten(Tree *tree, const SortItem *order) {
    uint32_t root = TREE_NONE;
    for (size_t i = tree->count; i-- > 0;)
        prepend(tree->links, order[i].index, &root);
    for (uint32_t node = root, place = 0; node != TREE_NONE; place++) {
        Row *row = &tree->rows[node];
        Links *links = &tree->links[node];
        if (links->parent != TREE_NONE) {
            const Row *parent = &tree->rows[links->parent];
            const bool continues = links->sibling != TREE_NONE && parent->depth < TREE_DEPTH_MAX;
            row->depth = parent->depth + 1;
            row->guides = parent->guides | (continues ? (uint64_t)1 << parent->depth : 0);
        }
        node = next_in_preorder(tree->links, node);
        links->child = place; /* The walk does not need this link again. */
    }
    move_rows(tree);
}

void tree_free(Tree *tree) {
    free(tree->rows);
    free(tree->links);
    free(tree->task_nodes);
    free(tree->task_links);
    map_free(&tree->by_pid);
    task_list_free(&tree->preorder);
    *tree = (Tree){0};
}
