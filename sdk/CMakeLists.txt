# Each folder may use only those before it.
foreach(folder core math scene map interchange capture backend render train synth api scenetool)
  add_subdirectory(${folder})
endforeach()
