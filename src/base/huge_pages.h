/* Page faults take a fifth of the analysis of a large profile, and huge pages spare most. */
#ifndef PI_BASE_HUGE_PAGES_H
#define PI_BASE_HUGE_PAGES_H

/*
 * Retunes malloc() for one large profile. That holds for the whole process, so only a program may
 * call it, while it has one thread. It does nothing without glibc or transparent huge pages.
 */
void pi_prefer_huge_pages(void);

#endif
