/* Finding and making a thread's nodes. */
#include "base/hash.h"
#include "measure/calls.h"
#include "measure/selection.h"
#include "measure/settings.h"
#include "measure/thread.h"

#define FIRST_BUCKET_COUNT 128

bool pi_tree_create(struct pi_thread *thread)
{
    thread->bucket_count = FIRST_BUCKET_COUNT;
    thread->buckets = pi_pool_allocate(&thread->pool, FIRST_BUCKET_COUNT * sizeof(void *));
    thread->root = pi_pool_allocate(&thread->pool, sizeof *thread->root + 1);
    if (!thread->buckets || !thread->root)
        return false;
    thread->root->depth = -1;
    thread->current = thread->newest = thread->root;
    return true;
}

/* With no guesses left, the new thread reaches each node through pi_find_node(), which counts it.
 */
void pi_tree_pass_on(struct pi_thread *thread)
{
    for (struct pi_node *node = thread->root; node; node = node->next_made) {
        node->last_child = NULL;
        node->successor = node;
        if (node->call)
            memset(node->call->notes, 0, sizeof node->call->notes);
    }
}

static void put_in_bucket(struct pi_thread *thread, struct pi_node *node)
{
    struct pi_node **bucket = &thread->buckets[node->hash & (thread->bucket_count - 1)];
    node->next_in_bucket = *bucket;
    *bucket = node;
}

/* Without the memory, the chains only get longer. */
static void add_buckets(struct pi_thread *thread)
{
    size_t count = 4 * thread->bucket_count;
    struct pi_node **buckets = pi_pool_allocate(&thread->pool, count * sizeof(void *));
    if (!buckets)
        return;
    thread->buckets = buckets;
    thread->bucket_count = count;
    for (struct pi_node *node = thread->root->next_made; node; node = node->next_made)
        put_in_bucket(thread, node);
}

static struct pi_node *add_node(struct pi_thread *thread, struct pi_node *parent,
                                enum pi_node_kind kind, const char *name, uint64_t hash)
{
    if (kind == PI_NODE_NESTED && parent->depth + 1 >= pi_options.max_depth)
        return NULL;
    size_t size = strlen(name) + 1;
    struct pi_node *node = pi_pool_allocate(&thread->pool, sizeof *node + size);
    if (!node)
        return NULL;
    memcpy(node->name, name, size);
    node->parent = parent;
    node->successor = node;
    node->kind = kind;
    node->hash = hash;
    node->index = thread->newest->index + 1;
    node->depth = parent->depth + 1;
    if (kind <= PI_NODE_STEP)
        node->components = pi_components_of_region(name);
    put_in_bucket(thread, node);
    PI_STORE(thread->newest->next_made, node);
    thread->newest = node;
    if (node->index > thread->bucket_count)
        add_buckets(thread);
    return node;
}

struct pi_node *pi_find_node(struct pi_thread *thread, struct pi_node *parent,
                             enum pi_node_kind kind, const char *name)
{
    uint64_t hash = pi_hash_pair(pi_hash_bytes(name, strlen(name)), (uintptr_t)parent + kind);
    struct pi_node *node = thread->buckets[hash & (thread->bucket_count - 1)];
    while (node && (node->hash != hash || node->parent != parent || node->kind != kind ||
                    strcmp(node->name, name) != 0))
        node = node->next_in_bucket;
    if (PI_UNLIKELY(!node))
        node = add_node(thread, parent, kind, name, hash);
    if (PI_UNLIKELY(node && node->tenant != thread->tenant)) {
        node->tenant = thread->tenant;
        PI_STORE(node->tenant_count, node->tenant_count + 1);
    }
    return node;
}
