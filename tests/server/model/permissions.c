#include "tests/server/model/model.h"
#include "tests/server/test_node.h"

const struct model_user model_users[] = {
    {ROOT_OWNER, {NULL}, true},
    {"admin", {"dev", "supergroup"}, true},
    {"alice", {"dev", "staff"}, false},
    {"bob", {"staff"}, false},
    {"zoë", {NULL}, false},
};

const struct model_principal model_principals[] = {
    [SLOT_OWNER] = {PB__ACL_ENTRY__TYPE__USER, ""},
    [SLOT_ALICE] = {PB__ACL_ENTRY__TYPE__USER, "alice"},
    [SLOT_ZOE] = {PB__ACL_ENTRY__TYPE__USER, "zoë"},
    [SLOT_GROUP] = {PB__ACL_ENTRY__TYPE__GROUP, ""},
    [SLOT_DEV] = {PB__ACL_ENTRY__TYPE__GROUP, "dev"},
    [SLOT_STAFF] = {PB__ACL_ENTRY__TYPE__GROUP, "staff"},
    [SLOT_MASK] = {PB__ACL_ENTRY__TYPE__MASK, ""},
    [SLOT_OTHER] = {PB__ACL_ENTRY__TYPE__OTHER, ""},
};

static enum acl_slot in_group_bits(const int *acl)
{
    return acl[SLOT_MASK] == NO_ENTRY ? SLOT_GROUP : SLOT_MASK;
}

uint32_t model_mode(const struct model_attributes *attributes)
{
    const int *acl = attributes->acl;

    return attributes->special_bits |
           (uint32_t)(acl[SLOT_OWNER] * 0100 + acl[in_group_bits(acl)] * 010 + acl[SLOT_OTHER]);
}

void model_set_mode(struct model_attributes *attributes, uint32_t mode)
{
    int *acl = attributes->acl;

    attributes->special_bits = mode & 07000;
    acl[SLOT_OWNER] = (int)(mode >> 6 & 7);
    acl[in_group_bits(acl)] = (int)(mode >> 3 & 7);
    acl[SLOT_OTHER] = (int)(mode & 7);
}

bool model_is_member(const struct model_user *user, const char *group)
{
    return is_same(user->groups[0], group) || is_same(user->groups[1], group);
}

static bool grants(int permissions, int rights)
{
    return (permissions & rights) == rights;
}

/* The access check of POSIX.1e. */
static bool may(const struct model_user *user, const struct model_attributes *attributes,
                int rights)
{
    const int *acl = attributes->acl;
    int mask = acl[SLOT_MASK] == NO_ENTRY ? R | W | X : acl[SLOT_MASK];
    bool is_in_a_group = false;

    if (is_same(user->name, attributes->owner))
        return grants(acl[SLOT_OWNER], rights);
    for (int slot = SLOT_OWNER + 1; slot < SLOT_GROUP; slot++)
        if (acl[slot] != NO_ENTRY && is_same(user->name, model_principals[slot].name))
            return grants(acl[slot] & mask, rights);
    for (int slot = SLOT_GROUP; slot < SLOT_MASK; slot++) {
        const char *group = slot == SLOT_GROUP ? attributes->group : model_principals[slot].name;

        if (acl[slot] == NO_ENTRY || !model_is_member(user, group))
            continue;
        if (grants(acl[slot] & mask, rights))
            return true;
        is_in_a_group = true;
    }
    return !is_in_a_group && grants(acl[SLOT_OTHER], rights);
}

int model_require_superuser(const struct model *model)
{
    return model->user->is_superuser ? 0 : CAIRN_DENIED;
}

int model_require(const struct model *model, const struct model_inode *inode, int rights)
{
    return may(model->user, &inode->attributes, rights) ? 0 : model_require_superuser(model);
}

int model_require_owner(const struct model *model, const struct model_inode *inode)
{
    return is_same(model->user->name, inode->attributes.owner) ? 0 : model_require_superuser(model);
}

int model_require_above(const struct model *model, const struct model_inode *inode, int rights)
{
    while ((inode = inode->parent) != NULL)
        TRY(model_require(model, inode, rights));
    return 0;
}

int model_require_readable_tree(const struct model *model, struct model_inode *top)
{
    FOR_EACH_INODE (top, inode)
        if (model_is_directory(inode))
            TRY(model_require(model, inode, R | X));
    return 0;
}

int model_check_removal(const struct model *model, const struct model_inode *inode)
{
    const struct model_inode *parent = inode->parent;

    TRY(model_require(model, parent, W));
    if (model_is_sticky(parent) && model_require_owner(model, parent) != 0)
        return model_require_owner(model, inode);
    return 0;
}
