// An audit of live processes, and the GC's share of profiles, for people and for programs.
#pragma once

#include "report/text/screen.h"
#include "runtime/audit.h"
#include "runtime/gc_share.h"

// The keys of both are listed in docs/reference/json.md.
void report_audit_json(FILE *out, const struct audit *audit);
void report_gc_json(FILE *out, const struct gc_account *accounts, size_t count,
                    const note_list *warnings);

// Warnings are left to the caller.
void report_audit_terminal(FILE *out, const struct audit *audit, const struct terminal *terminal);
void report_gc_terminal(FILE *out, const struct gc_account *accounts, size_t count,
                        const struct terminal *terminal);
