#include "ui/profile/panes.h"

static const ProfilePane *const panes[PROFILE_TAB_COUNT] = {[TAB_FUNCTIONS] = &functions_pane,
                                                            [TAB_CALLS] = &calls_pane,
                                                            [TAB_FLAMES] = &flames_pane,
                                                            [TAB_DATA] = &data_pane};

const ProfilePane *panes_at_tab(const Profile *profile, ProfileTab tab) {
    return tab == TAB_DATA && profile->off_cpu ? &waits_pane : panes[tab];
}

const ProfilePane *panes_shown(const ProfileBrowser *browser) {
    return browser->code.annotation.function ? &code_pane
                                             : panes_at_tab(browser->profile, browser->tab);
}
