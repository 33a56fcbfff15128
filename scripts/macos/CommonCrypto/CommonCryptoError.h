#pragma once

enum { kCCSuccess = 0 };
