/* Faults that destroy data. Each holds back unless the cluster has promised to survive it: only a
 * minority is harmed at a time, and one node alone only in ways that it can mend itself. */
#ifndef TESTS_SIMULATION_RUIN_H
#define TESTS_SIMULATION_RUIN_H

#include "tests/simulation/machine.h"

#define BAD_ROW "a row is said to be damaged"

/* Those that stop the server keep it down until `until_ms`. */
void ruin_disk(struct machine *victim, uint64_t until_ms);
void ruin_store(struct machine *victim, uint64_t until_ms);
void ruin_row(struct machine *victim, uint64_t until_ms);
void ruin_segment(struct machine *victim, uint64_t until_ms);
void ruin_image(struct machine *victim, uint64_t until_ms);
void ruin_twin(struct machine *victim, uint64_t until_ms);
void ruin_digest(struct machine *victim, uint64_t until_ms);

/* As ruin_digest, without holding back. */
void ruin_digest_of(struct machine *victim);

/* Calls off any that has yet to strike. */
void ruin_no_more(void);

/* Might it need a peer to get its data back? */
bool ruin_has_harmed(const struct machine *machine);

/* Of a node that is up: does it hold the row that ruin_digest writes? */
bool ruin_has_stray_row(const struct machine *machine);

/* Is a segment damaged, or would one be after a power cut? */
bool ruin_has_flipped_log(const struct machine *machine);

/* Of a node that is up: has it given up all that is damaged, and can it rebuild a store again? */
bool ruin_is_mended(const struct machine *machine);

#endif
