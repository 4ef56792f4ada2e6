#!/bin/sh
# Copy into SwiftBar's plugin folder. It keeps running, so its name has no interval.
# <swiftbar.type>streamable</swiftbar.type>
# <swiftbar.useTrailingStreamSeparator>true</swiftbar.useTrailingStreamSeparator>
PATH=$PATH:/opt/homebrew/bin:/usr/local/bin
exec whichgpu watch --swiftbar
