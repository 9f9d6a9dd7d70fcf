// Counts steps from 0 to COUNT - 1, round and round. `last` is a register, to keep paths short.
module wf_counter #(
    parameter int COUNT = 2,
    localparam int BITS = COUNT > 1 ? $clog2(COUNT) : 1
) (
    input  logic            clk,
    input  logic            rst_n,
    input  logic            step,
    output logic [BITS-1:0] index,
    output logic            last
);
  if (COUNT == 1) begin : g_constant
    wire unused = &{clk, rst_n, step};
    assign index = '0;
    assign last  = 1'b1;
  end else begin : g_counting
    always_ff @(posedge clk) begin
      if (!rst_n || (step && last)) begin
        index <= '0;
        last  <= 1'b0;
      end else if (step) begin
        index <= index + 1'b1;
        last  <= index == BITS'(COUNT - 2);
      end
    end
  end

`ifndef SYNTHESIS
  initial begin
    count_is_positive: assert (COUNT >= 1)
      else $fatal(1, "COUNT must be at least 1.");
  end
`endif
endmodule
