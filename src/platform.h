/* Everything that the program asks of the operating system. linux/ implements it. */
#pragma once

#include "platform/command.h"
#include "platform/control.h"
#include "platform/doctor.h"
#include "platform/events.h"
#include "platform/hotspots.h"
#include "platform/monitor.h"
#include "platform/privileges.h"
#include "platform/signals.h"
