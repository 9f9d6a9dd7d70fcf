// Wiring only: fields laid out [OUTER][A][B] become [OUTER][B][A].
module wf_swap #(
    parameter int BITS = 8,
    parameter int OUTER = 1,
    parameter int A = 2,
    parameter int B = 2
) (
    input  logic [OUTER*A*B*BITS-1:0] in_data,
    output logic [OUTER*A*B*BITS-1:0] out_data
);
  if (A == 1 || B == 1) begin : g_same
    assign out_data = in_data;
  end else begin : g_swapped
    for (genvar outer = 0; outer < OUTER; outer++) begin : g_outer
      for (genvar a = 0; a < A; a++) begin : g_a
        for (genvar b = 0; b < B; b++) begin : g_b
          assign out_data[((outer*B+b)*A+a)*BITS+:BITS] = in_data[((outer*A+a)*B+b)*BITS+:BITS];
        end
      end
    end
  end

`ifndef SYNTHESIS
  initial begin
    sizes_are_positive: assert (BITS >= 1 && OUTER >= 1 && A >= 1 && B >= 1)
      else $fatal(1, "BITS, OUTER, A and B must be at least 1.");
  end
`endif
endmodule
