#include "server/service/callers.h"

#include "base/text.h"

void callers_name(const struct config *config, struct bytes certified, struct bytes claimed,
                  struct submission *submission)
{
    if (claimed.size == 0)
        claimed = certified.size > 0 ? certified : bytes_of_string(config->anonymous_user);
    submission->user = claimed;
    if (!bytes_equal(claimed, certified))
        submission->proxy = certified;
}

/* Only a rule that names a superuser yields one: a group or a wildcard may come to hold anybody. */
static bool covers(const struct proxy_rule *rule, const struct user *user)
{
    if (rule->scope == PROXY_FOR_USER)
        return bytes_equal(rule->name, user->name);
    return !user->is_superuser && (rule->scope == PROXY_FOR_ANYONE || user_is_in(user, rule->name));
}

int callers_find_user(struct users *users, const struct submission *submission, struct user **user,
                      struct cairn_error *err)
{
    const struct proxy_list *proxies = &users->node->config->proxies;
    struct proxy_rule rule;

    if (submission->proxy.size == 0)
        return users_find(users, submission->user, user, err);
    *user = NULL;
    for (size_t offset = 0; proxy_list_next(proxies, &offset, &rule);) {
        if (!bytes_equal(rule.proxy, submission->proxy))
            continue;
        if (*user == NULL)
            TRY(users_find(users, submission->user, user, err));
        if (covers(&rule, *user))
            return 0;
    }
    (void)error_set(err, CAIRN_DENIED,
                    "permission denied: the caller is %s, who may not act for %s; that "
                    "takes a rule in `proxies`%s",
                    QUOTED(submission->proxy), QUOTED(submission->user),
                    *user != NULL && (*user)->is_superuser ? " that names this superuser" : "");
    return CAIRN_DENIED;
}

struct bytes callers_accountable(struct users *users, const struct submission *submission)
{
    struct cairn_error ignored;
    struct user *user;

    if (submission->proxy.size > 0 && callers_find_user(users, submission, &user, &ignored) != 0)
        return submission->proxy;
    return submission->user;
}

bool callers_is_superuser(struct users *users, const struct submission *submission)
{
    struct cairn_error ignored;
    struct user *user;

    return callers_find_user(users, submission, &user, &ignored) == 0 && user->is_superuser;
}
