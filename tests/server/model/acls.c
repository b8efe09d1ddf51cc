#include "tests/server/model/answers.h"

#define ACTION(name) PB__SET_ACL_REQUEST__ACTION__##name

static const enum acl_slot base_slots[] = {SLOT_OWNER, SLOT_GROUP, SLOT_OTHER};
static const enum acl_slot named_slots[] = {SLOT_ALICE, SLOT_ZOE, SLOT_DEV, SLOT_STAFF};

void clear_acl(int *acl)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        acl[slot] = NO_ENTRY;
}

static int count_entries(const int *acl)
{
    int count = 0;

    for (int slot = 0; slot < SLOT_COUNT; slot++)
        count += acl[slot] != NO_ENTRY;
    return count;
}

static void read_entries(const Pb__SetAclRequest *set, bool is_default, int *given)
{
    clear_acl(given);
    for (size_t i = 0; i < set->n_entries; i++) {
        const Pb__AclEntry *entry = set->entries[i];

        for (int slot = 0; slot < SLOT_COUNT; slot++)
            if (entry->is_default == is_default && entry->type == model_principals[slot].type &&
                bytes_equal(from_pb(entry->name), bytes_of_string(model_principals[slot].name)))
                given[slot] = (int)entry->permissions;
    }
}

static int settle_mask(int *acl, bool is_given)
{
    int all = acl[SLOT_GROUP];
    bool is_needed = false;

    for (size_t i = 0; i < COUNT_OF(named_slots); i++) {
        if (acl[named_slots[i]] != NO_ENTRY) {
            all |= acl[named_slots[i]];
            is_needed = true;
        }
    }
    if (is_given)
        return is_needed && acl[SLOT_MASK] == NO_ENTRY ? CAIRN_INVALID_ARGUMENT : 0;
    if (is_needed || acl[SLOT_MASK] != NO_ENTRY)
        acl[SLOT_MASK] = all;
    return 0;
}

static int change_acl(const Pb__SetAclRequest *set, bool is_default,
                      struct model_attributes *attributes)
{
    int *acl = is_default ? attributes->default_acl : attributes->acl;
    bool removes = set->action == ACTION(REMOVE);
    int count_before = count_entries(acl);
    int given[SLOT_COUNT];

    read_entries(set, is_default, given);
    if (count_entries(given) == 0)
        return 0;
    if (set->action == ACTION(REPLACE))
        clear_acl(acl);
    for (int slot = 0; slot < SLOT_COUNT; slot++)
        if (given[slot] != NO_ENTRY)
            acl[slot] = removes ? NO_ENTRY : given[slot];
    if (removes && (count_entries(acl) == count_before || (is_default && count_entries(acl) == 0)))
        return 0;
    for (size_t i = 0; i < COUNT_OF(base_slots); i++) {
        if (attributes->acl[base_slots[i]] == NO_ENTRY)
            return CAIRN_INVALID_ARGUMENT;
        if (acl[base_slots[i]] == NO_ENTRY)
            acl[base_slots[i]] = attributes->acl[base_slots[i]];
    }
    return settle_mask(acl, given[SLOT_MASK] != NO_ENTRY);
}

int answer_set_acl(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    const Pb__SetAclRequest *set = request->set_acl;
    bool strips = set->action == ACTION(REMOVE_DEFAULT) || set->action == ACTION(REMOVE_ALL);
    struct lookup lookup;

    TRY(model_find(model, set->path, TO_WRITE, &lookup));
    TRY(model_require_owner(model, lookup.last));
    if (set->n_entries == 0 ? set->action == ACTION(REPLACE) : strips)
        return CAIRN_INVALID_ARGUMENT;
    struct model_attributes attributes = lookup.last->attributes;

    if (strips)
        clear_acl(attributes.default_acl);
    if (set->action == ACTION(REMOVE_ALL)) {
        attributes.acl[SLOT_MASK] = NO_ENTRY;
        for (size_t i = 0; i < COUNT_OF(named_slots); i++)
            attributes.acl[named_slots[i]] = NO_ENTRY;
    }
    TRY(change_acl(set, false, &attributes));
    TRY(change_acl(set, true, &attributes));
    if (!model_is_directory(lookup.last) && count_entries(attributes.default_acl) > 0)
        return CAIRN_INVALID_ARGUMENT;
    lookup.last->attributes = attributes;
    model_note_change(model, lookup.last);
    return written(reply, lookup.last);
}

static void list_entries(struct model *model, const int *acl, bool is_default, Pb__Acl *result)
{
    for (int slot = 0; slot < SLOT_COUNT; slot++) {
        if (acl[slot] == NO_ENTRY)
            continue;
        Pb__AclEntry *entry = APPEND(model->trial, result, entries, acl_entry);
        entry->is_default = is_default;
        entry->type = model_principals[slot].type;
        entry->name = string_to_pb(model_principals[slot].name);
        entry->permissions = (uint32_t)acl[slot];
    }
}

int answer_get_acl(struct model *model, const Pb__Request *request, Pb__Reply *reply)
{
    struct lookup lookup;

    TRY(model_find(model, request->get_acl->path, TO_READ, &lookup));
    const struct model_attributes *attributes = &lookup.last->attributes;

    reply->acl->owner = string_to_pb(attributes->owner);
    reply->acl->group = string_to_pb(attributes->group);
    reply->acl->mode = model_mode(attributes);
    list_entries(model, attributes->acl, false, reply->acl);
    list_entries(model, attributes->default_acl, true, reply->acl);
    return 0;
}
