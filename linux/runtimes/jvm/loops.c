#include "runtimes/jvm/loops.h"

#include "base/alloc.h"

#include <stdlib.h>

enum { NESTING_MAX = 8, WAYS = 2 };

/* Nodes and edges are numbered from 1, so that 0 is none. Edge `node * WAYS + way` leaves `node`.
 */
typedef struct {
    uint32_t start, end;  /* Offsets. */
    uint32_t next[WAYS];  /* The next instruction, and the target of a branch. */
    uint32_t first_edge;  /* The edges that lead here form a list, */
    uint32_t later[WAYS]; /* in which these follow the ones that leave here. */
    /* A call that deoptimises never returns, so no loop is followed through a call. */
    bool calls;
    uint32_t rank;  /* A loop's head has the lowest rank in it. */
    uint32_t mark;  /* Of the last search that came here. */
    uint32_t loops; /* A bit for each poll whose loop this is in. */
} JvmNode;

typedef struct {
    JvmNode *nodes;
    size_t count, capacity;
    uint32_t *at_offset;
    uint32_t *found; /* What the last search found. */
    size_t found_count;
    uint32_t mark;
} JvmGraph;

/* It is `test [REGISTER], eax`, with a prefix for the later registers. */
bool jvm_is_poll(Bytes code) {
    enum { PREFIX = 0x41, TEST = 0x85, BY_REGISTER_MAX = 7, WITH_BYTE_OFFSET = 0x45 };
    uint8_t bytes[2];
    const bool prefixed = code.size && code.data[0] == PREFIX;
    return bytes_item(code, prefixed, 0, bytes, sizeof bytes) && bytes[0] == TEST &&
           (bytes[1] <= BY_REGISTER_MAX || bytes[1] == WITH_BYTE_OFFSET);
}

/* For now the edges hold offsets, and the code's size stands for none. */
static void decode(InstructionDecoder *decoder, const JvmListing *listing, JvmGraph *graph) {
    enum { HALT = 0xF4, BASE = 1 << 20 };
    const uint32_t size = (uint32_t)listing->code.size;
    Instruction instruction;
    for (uint32_t at = 0; at < size && decoder->decode(decoder, bytes_from(listing->code, at),
                                                       BASE + at, &instruction);
         at += instruction.length) {
        const uint32_t end = at + instruction.length;
        const uint64_t target = instruction.target - BASE;
        const bool goes_on =
            instruction.flow != FLOW_JUMP && (uint8_t)listing->code.data[at] != HALT;
        const bool branches = instruction.flow != FLOW_CALL && target < size;
        RESERVE(graph->nodes, graph->capacity, graph->count + 1);
        graph->at_offset[at] = (uint32_t)graph->count;
        graph->nodes[graph->count++] =
            (JvmNode){at, end, .next = {goes_on ? end : size, branches ? (uint32_t)target : size},
                      .calls = instruction.flow == FLOW_CALL && listing->after_call[end]};
    }
}

static void link_nodes(JvmGraph *graph) {
    for (uint32_t i = 1; i < graph->count; i++) {
        JvmNode *node = &graph->nodes[i];
        for (uint32_t way = 0; way < WAYS; way++) {
            node->next[way] = graph->at_offset[node->next[way]];
            if (!node->next[way] || node->calls)
                continue;
            node->later[way] = graph->nodes[node->next[way]].first_edge;
            graph->nodes[node->next[way]].first_edge = i * WAYS + way;
        }
    }
}

/* Nodes are ranked as a search from the entry finds them. Those that only a table or an exception
 * leads to come after. */
static void rank_nodes(JvmGraph *graph) {
    uint32_t ranked = 0;
    uint32_t done = 0;
    for (uint32_t root = 1; root < graph->count; root++) {
        if (!graph->nodes[root].rank) {
            graph->found[ranked++] = root;
            graph->nodes[root].rank = ranked;
        }
        for (; done < ranked; done++)
            for (size_t way = 0; way < WAYS; way++) {
                const uint32_t next = graph->nodes[graph->found[done]].next[way];
                if (!next || graph->nodes[next].rank)
                    continue;
                graph->found[ranked++] = next;
                graph->nodes[next].rank = ranked;
            }
    }
}

static void visit(JvmGraph *graph, uint32_t node, uint32_t least_mark) {
    if (node && graph->nodes[node].mark >= least_mark && graph->nodes[node].mark != graph->mark) {
        graph->nodes[node].mark = graph->mark;
        graph->found[graph->found_count++] = node;
    }
}

static void visit_neighbours(JvmGraph *graph, uint32_t from, bool backwards, uint32_t least_mark) {
    const JvmNode *node = &graph->nodes[from];
    for (size_t way = 0; way < WAYS && !backwards && !node->calls; way++)
        visit(graph, node->next[way], least_mark);
    for (uint32_t edge = backwards ? node->first_edge : 0; edge;
         edge = graph->nodes[edge / WAYS].later[edge % WAYS])
        visit(graph, edge / WAYS, least_mark);
}

/* Finds and marks what can be reached in one step or more, through nodes with at least that mark.
 */
static void search(JvmGraph *graph, uint32_t from, bool backwards, uint32_t least_mark) {
    graph->mark++;
    graph->found_count = 0;
    visit_neighbours(graph, from, backwards, least_mark);
    for (size_t i = 0; i < graph->found_count; i++)
        visit_neighbours(graph, graph->found[i], backwards, least_mark);
}

/* The nodes on cycles through `inside` are its outermost loop. Without that loop's head, what is
 * left of those cycles is the next loop inwards. This gives the innermost one `bit`, and returns
 * its size. */
static size_t mark_innermost_loop(JvmGraph *graph, uint32_t inside, uint32_t bit) {
    size_t size = 0;
    uint32_t least_mark = 0;
    for (unsigned depth = 0; inside && depth < NESTING_MAX; depth++) {
        search(graph, inside, false, least_mark);
        search(graph, inside, true, graph->mark);
        if (graph->nodes[inside].mark != graph->mark)
            return size;
        for (size_t i = 1; i < graph->count; i++)
            graph->nodes[i].loops &= ~bit;
        JvmNode *head = &graph->nodes[inside];
        for (size_t i = 0; i < graph->found_count; i++) {
            JvmNode *node = &graph->nodes[graph->found[i]];
            node->loops |= bit;
            head = node->rank < head->rank ? node : head;
        }
        size = graph->found_count;
        least_mark = graph->mark;
        head->mark = 0;
    }
    return 0;
}

/* The branch from which straight code leads to the node; or 0. */
static uint32_t find_branch_before(const JvmGraph *graph, uint32_t node) {
    enum { DISTANCE_MAX = 16 };
    for (unsigned distance = 0; distance < DISTANCE_MAX; distance++) {
        const uint32_t edge = graph->nodes[node].first_edge;
        node = edge / WAYS;
        if (!edge || graph->nodes[node].later[edge % WAYS])
            return 0;
        if (graph->nodes[node].next[0] && graph->nodes[node].next[1])
            return node;
    }
    return 0;
}

/* The optimising compiler moves the poll of a counted loop to just after it. If the loop can be
 * long, a second loop around both repeats them. */
static size_t mark_loop_of_poll(JvmGraph *graph, const JvmListing *listing, size_t index) {
    const uint32_t poll = graph->at_offset[listing->polls[index].offset];
    const uint32_t bit = 1U << index;
    size_t size = mark_innermost_loop(graph, find_branch_before(graph, poll), bit);
    for (size_t i = 0; i < listing->poll_count; i++)
        if (graph->nodes[graph->at_offset[listing->polls[i].offset]].loops & bit)
            size = 0;
    return size ? size : mark_innermost_loop(graph, poll, bit);
}

/* Sets the size to 0 for a poll that is not its loop's own. The compiler may have copied a first
 * round out of an inner loop, with its poll. And polls of two places in one loop prove nothing. */
static void drop_doubtful(const JvmGraph *graph, const JvmListing *listing,
                          size_t sizes[JVM_POLLS_MAX]) {
    for (int same_place = 1; same_place >= 0; same_place--) {
        uint32_t doubtful = 0;
        for (size_t i = 0; i < listing->poll_count; i++)
            for (size_t j = 0; j < listing->poll_count; j++) {
                const JvmNode *other = &graph->nodes[graph->at_offset[listing->polls[j].offset]];
                if (sizes[j] && other->loops >> i & 1 &&
                    (listing->polls[i].place == listing->polls[j].place) == same_place &&
                    (sizes[j] < sizes[i]) == same_place)
                    doubtful |= 1U << i;
            }
        for (size_t i = 0; i < listing->poll_count; i++)
            sizes[i] = doubtful >> i & 1 ? 0 : sizes[i];
    }
}

static JvmLoopRange *list_ranges(const JvmGraph *graph, const size_t sizes[JVM_POLLS_MAX],
                                 size_t *count) {
    JvmLoopRange *ranges = NULL;
    size_t capacity = 0;
    size_t listed = 0;
    for (size_t i = 1; i < graph->count; i++) {
        const JvmNode *node = &graph->nodes[i];
        uint32_t smallest = JVM_POLLS_MAX;
        for (uint32_t poll = 0; poll < JVM_POLLS_MAX && node->loops; poll++)
            if (node->loops >> poll & 1 && sizes[poll] &&
                (smallest == JVM_POLLS_MAX || sizes[poll] < sizes[smallest]))
                smallest = poll;
        if (smallest == JVM_POLLS_MAX)
            continue;
        if (!listed || ranges[listed - 1].end != node->start ||
            ranges[listed - 1].poll != smallest) {
            RESERVE(ranges, capacity, listed + 1);
            ranges[listed++] = (JvmLoopRange){node->start, .poll = smallest};
        }
        ranges[listed - 1].end = node->end;
    }
    *count = listed;
    return ranges;
}

JvmLoopRange *jvm_find_loops(InstructionDecoder *decoder, const JvmListing *listing,
                             size_t *count) {
    JvmGraph graph = {alloc_array(1, sizeof(JvmNode)), 1, 1,
                      .at_offset = alloc_array(listing->code.size + 1, sizeof(uint32_t))};
    decode(decoder, listing, &graph);
    graph.found = alloc_array(graph.count, sizeof *graph.found);
    link_nodes(&graph);
    rank_nodes(&graph);
    size_t sizes[JVM_POLLS_MAX] = {0};
    for (size_t i = 0; i < listing->poll_count; i++)
        sizes[i] = mark_loop_of_poll(&graph, listing, i);
    drop_doubtful(&graph, listing, sizes);
    JvmLoopRange *ranges = list_ranges(&graph, sizes, count);
    free(graph.nodes);
    free(graph.at_offset);
    free(graph.found);
    return ranges;
}
